"""Fill-in-the-middle: the three APIs on which a model writes the text between a prefix and a suffix."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, cast

from ghostline_lsp.messages import Attachment, Usage
from ghostline_lsp.providers.base import Endpoint, ModelInfo, Provider
from ghostline_lsp.providers.failures import unreadable_as_error

if TYPE_CHECKING:
    from ghostline_lsp.providers.wires.ollama import OllamaProvider
    from ghostline_lsp.providers.wires.openai import OpenAiService

MAX_TOKENS = 128
KEEP_LOADED = "30m"
"""Ollama gives up loading a model when the request is cancelled, as the next key does."""


@dataclass(frozen=True)
class Gap:
    """A place in a file."""

    name: str
    prefix: str
    suffix: str
    extras: tuple[Attachment, ...] = ()
    """Other text that may help."""
    comment: str = "#"
    """What starts a comment in the file's language."""

    @property
    def commented_prefix(self) -> str:
        """For an API with no field for the extras."""
        lines = [line for extra in self.extras for line in (extra.origin, *extra.text.splitlines(), "")]
        return "".join(f"{self.comment} {line}\n" for line in (*lines, self.name) if lines) + self.prefix


@dataclass(frozen=True)
class Filling:
    text: str
    cut: bool
    """It ends at the output limit."""
    usage: Usage


class Model(Protocol):
    endpoint: Endpoint
    provider: Provider
    """Ollama's for the `ollama` API, and otherwise OpenAI's."""
    info: ModelInfo


async def fill(model: Model, api: str, gap: Gap) -> Filling:
    """One attempt. Raises `ServiceError`."""
    with unreadable_as_error():
        filling = await {"completions": _completions, "infill": _infill, "ollama": _ollama}[api](model, gap)
        if not isinstance(filling.text, str):
            raise TypeError("the answer holds no text")
        return filling


async def _completions(model: Model, gap: Gap) -> Filling:
    root = model.endpoint.root
    if model.endpoint.host.endswith(".mistral.ai") and not root.endswith("/fim"):
        root += "/fim"
    elif model.endpoint.provider == "ollama":
        root = f"{root.removesuffix('/v1')}/v1"
    body = {"prompt": gap.commented_prefix, "suffix": gap.suffix, "max_tokens": MAX_TOKENS}
    answer = await _post(model, f"{root}/completions", body)
    choice, usage = answer["choices"][0], answer.get("usage") or {}
    text = choice["text"] if "text" in choice else choice["message"]["content"]  # Codestral's is like a chat.
    cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens")
    counts = (usage.get("prompt_tokens"), usage.get("completion_tokens"), cached)
    return Filling(text or "", choice.get("finish_reason") == "length", _usage(*counts))


async def _infill(model: Model, gap: Gap) -> Filling:
    above, newline, line = gap.prefix.rpartition("\n")
    body = {
        "input_prefix": above + newline,
        "prompt": line,
        "input_suffix": gap.suffix,
        "input_extra": [{"filename": extra.origin, "text": extra.text} for extra in gap.extras],
        "n_predict": MAX_TOKENS,
        "n_indent": len(line) - len(line.lstrip()),  # It stops at a line that is indented less.
        "cache_prompt": True,
    }
    answer = await _post(model, f"{model.endpoint.root.removesuffix('/v1')}/infill", body)
    written, cached = answer.get("tokens_predicted"), (answer.get("timings") or {}).get("cache_n")
    usage = _usage(answer.get("tokens_evaluated"), written, cached)
    return Filling(answer["content"], usage.output_tokens >= MAX_TOKENS, usage)


async def _ollama(model: Model, gap: Gap) -> Filling:
    # Another `num_ctx` than the agent's would load the model anew. With no suffix, it would be a chat.
    options = {"num_ctx": model.info.context_tokens, "num_predict": MAX_TOKENS}
    answer = await cast("OllamaProvider", model.provider).generate(
        model=model.info.model,
        prompt=gap.commented_prefix,
        suffix=gap.suffix or "\n",
        options=options | {"temperature": model.endpoint.profile.temperature},
        keep_alive=KEEP_LOADED,
    )
    usage = _usage(answer.prompt_eval_count, answer.eval_count)
    return Filling(answer.response or "", answer.done_reason == "length", usage)


async def _post(model: Model, url: str, body: dict[str, Any]) -> Any:
    profile = model.endpoint.profile
    body = {
        "model": model.info.model,
        "temperature": profile.temperature,
        **body,
        **(profile.extra_body or {}),
    }
    return await cast("OpenAiService", model.provider).post(url, body)


def _usage(*counts: int | None) -> Usage:
    return Usage(*(int(count or 0) for count in counts))
