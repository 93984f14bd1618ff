"""What went wrong at a service, in terms common to all of them, and what the user can do about it."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, Literal

from ghostline_lsp.errors import RunStopped
from ghostline_lsp.permissions.redaction import redact
from ghostline_lsp.providers.base import Endpoint
from ghostline_lsp.providers.keys import key_advice

MAX_QUOTED_CHARS = 400

Kind = Literal["unreachable", "passing", "overflow", "key", "quota", "model", "address", "request"]

_OVERFLOW = re.compile(
    r"prompt (is )?too long|context_length_exceeded|context_window_exceeded|exceed_context_size"
    r"|exceeds? (the )?(available |max |model's )?context|maximum context length|maximum prompt length"
    r"|maximum number of tokens allowed|maximum model length|greater than the context length"
    r"|reduce the length of the messages|request_too_large"
)
_QUOTA = re.compile(r"insufficient[_ ](quota|balance|credits)|credit balance|billing_error|usage limits")
_KEY = re.compile(r"authentication_error|invalid_api_key|api key not valid|(incorrect|a valid) api key")
_MODEL = re.compile(
    r"model_not_found|(unknown|invalid|valid|no such) model"
    r"|\bmodel\b.{0,100}(not found|not exist)|\bmodel: .*not_found_error"
)
_INVALID = re.compile(r"invalid_request|invalid_prompt|policy")


class ServiceError(Exception):
    """One failed attempt. `status` is None when the failure did not come as an HTTP status."""

    def __init__(
        self, message: str, status: int | None = None, code: str = "", retry_after: float | None = None
    ) -> None:
        super().__init__(" ".join(redact(message).split())[:MAX_QUOTED_CHARS])
        self.status = status
        self.retry_after = retry_after
        self.words = f"{message} {code}".lower()

    @property
    def kind(self) -> Kind:
        status, words = self.status, self.words
        if status == 402 or _QUOTA.search(words):
            return "quota"
        if status != 429 and (status == 413 or _OVERFLOW.search(words)):
            return "overflow"
        if status in (401, 403) or _KEY.search(words):
            return "key"
        if status in (400, 404, 422, None) and _MODEL.search(words):
            return "model"
        if status is None:
            return "request" if _INVALID.search(words) and "tool_use_failed" not in words else "passing"
        if status in (408, 409, 429) or status >= 500:
            return "passing"
        return "address" if status in (404, 405) else "request"


class Unreachable(ServiceError):
    """No connection could be made."""

    @property
    def kind(self) -> Kind:
        return "unreachable"


class Unavailable(RunStopped):
    """This model cannot answer now, though another might."""


class Misconfigured(Unavailable):
    """Its remedy is another key or another model, so nothing known about this one should be kept."""


def ended_early() -> ServiceError:
    return ServiceError("the reply ended before it was complete")


def from_body(body: Any, status: int | None = None, headers: Mapping[str, str] | None = None) -> ServiceError:
    """The error in a response or an event, however the service wraps it."""
    if isinstance(body, list) and body:
        body = body[0]
    if isinstance(body, dict) and body.get("error"):
        return from_body(body["error"], status, headers)
    wait = _retry_after(headers or {})
    if not isinstance(body, dict):
        return ServiceError(str(body or "no reason given"), status, retry_after=wait)
    code = " ".join(str(body[key]) for key in ("code", "type", "param", "metadata") if body.get(key))
    if status is None and isinstance(body.get("code"), int):
        status = body["code"]
    return ServiceError(str(body.get("message") or body.get("detail") or body), status, code, wait)


def from_transport(error: BaseException) -> ServiceError:
    """By the name of the exception, since `httpx` and `httpx2` each have classes of their own."""
    match type(error).__name__:
        case "ConnectError" | "ConnectTimeout" | "ConnectionError" | "ProxyError":
            return Unreachable(str(error) or "no answer")
        case "ReadTimeout" | "WriteTimeout":
            return ServiceError("it was silent for longer than `streamTimeout`")
        case _:
            return ServiceError("the connection was lost")


def describe(error: ServiceError, endpoint: Endpoint) -> str:
    """The cause, as a sentence."""
    if error.kind == "unreachable":
        return f"Cannot reach {endpoint.provider} at {endpoint.host}."
    verb = f"answered {error.status}" if error.status else "failed"
    return f"{endpoint.provider} at {endpoint.host} {verb}: {str(error).rstrip('.')}."


def explain(error: ServiceError, endpoint: Endpoint, model: str) -> RunStopped:
    """The cause with its remedy, once trying again is of no use."""
    failure = {"request": RunStopped, "key": Misconfigured, "model": Misconfigured}.get(
        error.kind, Unavailable
    )
    return failure(f"{describe(error, endpoint)} {_remedy(error.kind, endpoint, model)}")


def _remedy(kind: Kind, endpoint: Endpoint, model: str) -> str:
    ollama = endpoint.provider == "ollama"
    match kind:
        case "unreachable" if ollama:
            return "Start it with `ollama serve`, or correct OLLAMA_HOST or `baseUrl`."
        case "unreachable" if endpoint.vendor:
            return "Check your network connection and proxy, then ask again."
        case "unreachable":
            return "Check that the server is running and that `baseUrl` is right."
        case "key":
            return f"The API key was not accepted. {key_advice(endpoint)}"
        case "quota":
            return "The account is out of quota: add credit, or choose another model with /model."
        case "model" if ollama:
            return f"Install it with `ollama pull {model}`, or choose another model with /model."
        case "model":
            return f"Correct the `model` setting ({model}), or choose another model with /model."
        case "address":
            return f"Check `model` ({model}), `api` and `baseUrl`, which for `openai` usually ends in /v1."
        case "passing":
            return "Ask again in a while, or name other models in `fallbacks`."
        case _:
            return "Check the model's settings, start a new session, or choose another model with /model."


def _retry_after(headers: Mapping[str, str]) -> float | None:
    value = headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(value))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    return None
