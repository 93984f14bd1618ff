"""What went wrong at a service, in terms common to all of them, and what the user can do about it."""

import html
import json
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from logging import getLogger
from typing import TYPE_CHECKING, Any, Literal

from ghostline_lsp.errors import RunStopped
from ghostline_lsp.permissions.secrets.redaction import redact
from ghostline_lsp.providers.base import Endpoint
from ghostline_lsp.providers.keys import key_advice
from ghostline_lsp.providers.network import proxy_variable

if TYPE_CHECKING:
    import httpx
    import httpx2

MAX_QUOTED_CHARS = 400
MAX_READ_CHARS = 20_000
"""A service may quote the whole request in its error."""

Kind = Literal[
    "unreachable",
    "certificate",
    "proxy",
    "passing",
    "rate",  # Too much was sent just now.
    "allowance",  # This one request is more than a whole minute's quota.
    "overflow",
    "size",  # Too many bytes, whatever the tokens.
    "key",
    "quota",
    "barred",  # By a firewall or for the user's country, whatever the key.
    "model",
    "memory",
    "address",
    "request",
]

_WINDOW = r"context[ _-]?(length|window|size|limit)|n_ctx|(model|sequence|seq|prompt|input)[ _]len(gth)?\b"
_BEYOND = r"exceed|too (long|large|many|big)|(long|great|larg)er than|overflow|>|is full|maximum|reached"
_OVERFLOW = re.compile(
    rf"({_WINDOW}).{{0,120}}({_BEYOND})|({_BEYOND}).{{0,120}}({_WINDOW})"
    r"|(prompt|input|conversation)( is)?[ _]too[ _]long|too many (input |total text )?(tokens|bytes)"
    r"|maximum number of (input )?tokens|(input|prompt) tokens?\b.{0,60}exceed|exceeded model token limit"
    r"|max_new_tokens.{0,10} must be <=|max_prompt_tokens|tokens_limit_reached|range of input length"
    r"|reduce the length of the (messages|prompt)|string_above_max_length.*content"
    r"|prompt exceeds|must have (less|fewer) than \d+ tokens"
)
_TOKEN_COUNT = re.compile(r"\d{3}.{0,30}\btokens\b|\btokens?\b.{0,30}\d{3}")
OUTPUT_LIMIT = re.compile(r"max_?(completion_|output_?|new_)?tokens|maximum tokens you requested")
_SIZE = re.compile(r"request_too_large|(payload|entity|body)( is)? too large|payload size exceeds")
_PER_MINUTE = re.compile(r"tokens per min|\b[io]?tpm\b")
_ASKED = re.compile(r"limit:? (\d+).*requested:? ~?(\d+)")
_RATE = re.compile(r"rate[ _-]?limit|too[ _]many[ _]requests|throttl|resource_exhausted|wait before trying")
_THROTTLED = re.compile(r"rate limit (exceeded|reached)|ratelimiterror|throttl(ed|ingexception)")
"""Plain enough to be believed under any status. A refused tool may well be named `get_rate_limit`."""
_QUOTA = re.compile(
    r"insufficient[_ ](quota|balance|credits)|credit balance|billing_(error|not_active)|usage limits"
    r"|exceeded_current_quota|requires billing|quotaid\W+\w*perday"
)
_SPENT = re.compile(
    r"budget( has been |_| )exceeded|exceeded ?(the )?budget|(spending|billing hard|key) limit"
    r"|(any|available|out of|no) credits|plan and billing"
    r"|(tokens|requests|models)[ -]per[ -](day|week|month)|(daily|weekly|monthly) (\w+ )?(limit|quota)"
)
"""Unless the service says that the limit lifts within a minute."""
_KEY = re.compile(
    r"authentication[_ ](error|failed)|api[ _]key (is )?(not valid|invalid|expired)|^unauthori[sz]ed"
    r"|(incorrect|a valid|invalid|missing|expired)[ _](api[ _-]?key|authorization)"
    r"|(organization|account) (has been|is) (disabled|deactivated|suspended)"
)
_BARRED = re.compile(
    r"(country|territory|user location)\b.{0,40}not supported|unsupported.countr|\bfirewall\b"
    r"|\bip\b.{0,40}not (authorized|allowed)"
)
_MEMORY = re.compile(r"requires more (system |gpu )?memory|insufficient system resources")
_MODEL = re.compile(
    r"model_not_found|deploymentnotfound|(unknown|invalid|valid|no such) model|model identifier is invalid"
    r"|\bmodel\b.{0,100}(not found|not exist)|\bmodel: .*not_found_error"
    r"|\bmodel\b.{0,100}(decommissioned|been (deprecated|retired)|end of (its )?life)"
    r"|model_not_supported|no models loaded|\bmodels/\S+ is not found|no endpoints found for"
    r"|inference profile"
)
_INVALID = re.compile(r"invalid_request|invalid_prompt|invalid_image|validationexception|policy")
_UNREADABLE = re.compile(r"\bimage|jinja|template|cannot unmarshal|json schema")
"""Local servers answer 500 to these, though they would do so every time."""
_WAIT = re.compile(r"(?:retry_?delay\W+|(?:try again|retry) (?:in|after) )((?:[\d.]+ ?[a-z]+ ?)+)")
_SPAN = re.compile(r"(\d+(?:\.\d+)?) ?(ms|milli|h|m|s)")
_PAGE = re.compile(r"\s*<(!doctype html|html|head|body)\b", re.IGNORECASE)
_MARKUP = re.compile(r"<(script|style)\b.*?(</\1>|\Z)|<[^<>]*(>|\Z)", re.IGNORECASE | re.DOTALL)
A_PAGE = "a web page that says"
_SECONDS = {"ms": 0.001, "milli": 0.001, "s": 1, "m": 60, "h": 3600}

log = getLogger(__name__)


class ServiceError(Exception):
    """One failed attempt. `status` is None when the failure did not come as an HTTP status."""

    def __init__(
        self,
        message: str,
        status: int | None = None,
        code: str = "",
        retry_after: float | None = None,
        *,
        kind: Kind | None = None,
    ) -> None:
        super().__init__(" ".join(redact(message).split())[:MAX_QUOTED_CHARS])
        self.status = status
        self.words = " ".join(f"{message[:MAX_READ_CHARS]} {code[:MAX_READ_CHARS]}".lower().split())
        self.retry_after = _wait_in(self.words) if retry_after is None else retry_after
        self.kind = kind or _kind(status, self.words, self.retry_after)


class Unavailable(RunStopped):
    """This model cannot answer now, though another might."""


class Misconfigured(Unavailable):
    """Its remedy is another key or another model, so nothing known about this one should be kept."""


class Refused(RunStopped):
    """The service would not take the request. It might, with something in the history set aside."""

    def __init__(self, cause: str, remedy: str, error: ServiceError) -> None:
        super().__init__(f"{cause} {remedy}")
        self.cause = cause
        self.error = error


def _kind(status: int | None, words: str, wait: float | None) -> Kind:
    if "tool_use_failed" in words:  # Groq's word for a call that the model wrote badly.
        return "passing"
    if words.startswith(A_PAGE) and status in (200, 403, 451, 511):
        return "address" if status == 200 else "barred"
    start = words[:MAX_QUOTED_CHARS]  # What follows may be the request, quoted.
    lifts_soon = (wait is not None and wait <= 60) or re.search(r"per[ _-]?(min|sec)", words)
    if status == 402 or _QUOTA.search(words) or (_SPENT.search(start) and not lifts_soon):
        return "quota"
    if _PER_MINUTE.search(words):
        asked = _ASKED.search(words)
        too_large = int(asked[2]) > int(asked[1]) if asked else status == 413 or "too large" in words
        return "allowance" if too_large else "rate"
    if status == 429 or (status is None and _RATE.search(words)) or _THROTTLED.search(start):
        return "rate"
    if _is_overflow(status, words):
        return "overflow"
    if status == 413 or _SIZE.search(words):
        return "size"
    if status == 407:
        return "proxy"
    if status == 403 and "flagged" in words:
        return "request"
    if status == 451 or (status in (400, 401, 403) and _BARRED.search(start)):
        return "barred"
    if _MEMORY.search(words):
        return "memory"
    if status in (401, 403) or _KEY.search(words):
        return "key"
    if status in (400, 404, 410, 422, None) and _MODEL.search(words):
        return "model"
    if status is None:
        return "request" if _INVALID.search(words) else "passing"
    if status == 500 and not words.startswith(A_PAGE) and _UNREADABLE.search(words):
        return "request"
    if status in (408, 409, 424, 498, 499) or status >= 500:
        return "passing"
    return "address" if status in (404, 405) or status < 400 else "request"


def _is_overflow(status: int | None, words: str) -> bool:
    if OUTPUT_LIMIT.search(words) and not re.search(r"input|prompt|messages", words):
        return False
    counts_tokens = status in (400, 413, 422) and _TOKEN_COUNT.search(words)
    return bool(_OVERFLOW.search(words) or (counts_tokens and re.search(f"{_BEYOND}|limit|fit", words)))


def ended_early() -> ServiceError:
    return ServiceError("the reply ended before it was complete")


def silent() -> ServiceError:
    return ServiceError("it was silent for longer than `streamTimeout`")


@contextmanager
def unreadable_as_error() -> Iterator[None]:
    """A server may send anything at all, and that is its failure, not a crash of ours."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        log.debug("Could not read a service's answer", exc_info=True)
        raise ServiceError("its answer was not in the format of this API") from error


def from_body(body: Any, status: int | None = None, headers: Mapping[str, str] | None = None) -> ServiceError:
    """The error in a response or an event, however the service wraps it."""
    body = _unwrapped(body)
    code = ""
    if isinstance(body, dict):
        keys = ("code", "type", "param", "status", "metadata", "details", "innererror")
        code = " ".join(str(body[key]) for key in keys if body.get(key))
        if status is None and isinstance(body.get("code"), int) and 400 <= body["code"] < 600:
            status = body["code"]
    return ServiceError(_message(body), status, code, _retry_after(headers or {}))


async def raise_unless_streamed(response: "httpx.Response | httpx2.Response") -> None:
    """A sign-in page, and some gateways' errors, come with status 200. The SDKs take them for no events."""
    kind, headers = response.headers.get("content-type", ""), response.headers.keys()
    # Some servers label a stream as JSON, and that must not be waited for.
    is_whole = "content-length" in headers or "content-encoding" in headers
    if not ("text/html" in kind or ("application/json" in kind and is_whole)):
        return
    await response.aread()
    if _PAGE.match(response.text):
        raise from_body(response.text, response.status_code)
    with suppress(ValueError):
        body = json.loads(response.text)
        if isinstance(body, dict) and body.keys() & {"choices", "content", "output"}:
            raise ServiceError("it sent a whole reply, and Ghostline needs a stream", kind="address")
        if not (isinstance(body, dict) and "done" in body):  # Ollama's stream may be one object.
            raise from_body(body)


def from_transport(error: BaseException) -> ServiceError:
    """By the name of the exception, since `httpx` and `httpx2` each have classes of their own."""
    if "certificate" in str(error):
        found = re.search(r"certificate verify failed: ([^(]+)", str(error))
        return ServiceError(found[1] if found else str(error), kind="certificate")
    match type(error).__name__:
        case "ConnectError" | "ConnectTimeout" | "ConnectionError":
            return ServiceError(str(error) or "no answer", kind="unreachable")
        case "ProxyError" | "ProtocolError":  # The second is the SOCKS library's.
            return ServiceError(str(error), kind="proxy")
        case "ReadTimeout" | "WriteTimeout":
            return silent()
        case _:
            return ServiceError("the connection was lost")


def from_cloud(error: BaseException) -> ServiceError | None:
    """A cloud's SDK looks for credentials as it sends, and fails in the classes of its own libraries."""
    package = type(error).__module__.partition(".")[0]
    if package in ("botocore", "google", "openai") or "credentials" in str(error).lower():
        return ServiceError(f"it found no valid credentials ({error})", kind="key")
    return None


def describe(error: ServiceError, endpoint: Endpoint) -> str:
    """The cause, as a sentence."""
    service, cause = f"{endpoint.provider} at {endpoint.host}", str(error).rstrip(".")
    match error.kind:
        case "unreachable" | "proxy":
            variable = proxy_variable(endpoint.url)
            return f"Cannot reach {service}{f' through {variable}' if variable else ''}: {cause}."
        case "certificate":
            return f"The certificate of {service} is not trusted: {cause}."
        case _:
            return f"{service} {f'answered {error.status}' if error.status else 'failed'}: {cause}."


def explain(error: ServiceError, endpoint: Endpoint, model: str) -> RunStopped:
    """The cause with its remedy, once trying again is of no use."""
    cause, remedy = describe(error, endpoint), _remedy(error, endpoint, model)
    if error.kind in ("request", "size"):
        return Refused(cause, remedy, error)
    failure = Misconfigured if error.kind in ("key", "model", "memory", "certificate") else Unavailable
    return failure(f"{cause} {remedy}")


def _remedy(error: ServiceError, endpoint: Endpoint, model: str) -> str:
    ollama = endpoint.provider == "ollama"
    match error.kind:
        case "unreachable" if "wrong_version_number" in error.words or "record layer" in error.words:
            return "That port does not speak TLS. Begin `baseUrl` with http://."
        case "unreachable" | "proxy" if error.kind == "proxy" or proxy_variable(endpoint.url):
            return "Check the proxy's address and password, or name this host in NO_PROXY."
        case "unreachable" if ollama:
            return "Start it with `ollama serve`, or correct OLLAMA_HOST or `baseUrl`."
        case "unreachable" if endpoint.vendor:
            return "Check your network connection and proxy, then ask again."
        case "unreachable":
            return "Check that the server is running and that `baseUrl` is right."
        case "certificate" if "mismatch" in error.words:
            return "Use the host name that is in the certificate in `baseUrl`."
        case "certificate" if "expired" in error.words:
            return "Have the certificate renewed, or correct this machine's clock."
        case "certificate":
            return "Where the editor starts, set SSL_CERT_FILE to a PEM file with it or its authority's."
        case "key" if error.status == 403:
            return f"The key was not accepted, or may not use {model}. {key_advice(endpoint)}"
        case "key":
            return (
                f"The API key was not accepted. {key_advice(endpoint)}"
                if error.status
                else key_advice(endpoint)
            )
        case "quota":
            return "Its quota is used up: add credit, wait for it to renew, or choose another with /model."
        case "barred":
            return "Requests from this network are not let through. Check your VPN and proxy, and `baseUrl`."
        case "memory":
            return "Lower `contextTokens`, or choose a smaller model with /model."
        case "allowance":
            return (
                "Waiting cannot help, since this request alone is over the limit. Set `contextTokens` below "
                "that limit, raise the account's tier, or name other models in `fallbacks`."
            )
        case "model" if ollama:
            return f"Install it with `ollama pull {model}`, or choose another model with /model."
        case "model" if "inference profile" in error.words:
            return f"Put your part of the world before the `model` setting, as in us.{model} or eu.{model}."
        case "model":
            return f"Correct the `model` setting ({model}), or choose another model with /model."
        case "address" if error.status == 200:
            return "Check that `baseUrl` is the API's address, and that the network needs no sign-in."
        case "address" if not error.status:
            return "Turn streaming on at the server or gateway."
        case "address":
            return f"Check `model` ({model}), `api` and `baseUrl`, which for `openai` usually ends in /v1."
        case "rate":
            return "Ask again in a while, set `requestsPerMinute`, or name other models in `fallbacks`."
        case "passing":
            return "Ask again in a while, or name other models in `fallbacks`."
        case _ if any(name.lower() in error.words for name in endpoint.profile.extra_body or ()):
            return "Check `extraBody`."
        case _:
            return "Check the model's settings, or ask again: what the service refuses is then set aside."


def _unwrapped(body: Any) -> Any:
    if isinstance(body, list) and body:
        body = body[0]
    return _unwrapped(body["error"]) if isinstance(body, dict) and body.get("error") else body


def _message(body: Any) -> str:
    if isinstance(body, str) and _PAGE.match(body):
        return f"{A_PAGE} {html.unescape(_MARKUP.sub(' ', body[: 10 * MAX_READ_CHARS]))}"
    if not isinstance(body, dict):
        return str(body or "no reason given")
    message = str(body.get("message") or body.get("Message") or body.get("detail") or body.get("msg") or body)
    metadata = body.get("metadata")
    if isinstance(metadata, dict) and (
        raw := metadata.get("raw")
    ):  # OpenRouter's, from the service behind it.
        with suppress(ValueError, TypeError):
            raw = json.loads(raw)
        return f"{message} ({metadata.get('provider_name') or 'upstream'}): {_message(_unwrapped(raw))}"
    return message


def _retry_after(headers: Mapping[str, str]) -> float | None:
    value = headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(headers.get("retry-after-ms", "")) / 1000)
    with suppress(ValueError):
        return max(0.0, float(value))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    return None


def _wait_in(words: str) -> float | None:
    """Such as "try again in 1m2.5s"."""
    spans = _SPAN.findall(found[1]) if (found := _WAIT.search(words)) else []
    return sum(float(number) * _SECONDS[unit] for number, unit in spans) if spans else None
