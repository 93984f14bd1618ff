"""Learning from a refused request what a model or a server cannot take.

The wordings belong to no one service, since gateways pass on those of others.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ghostline_lsp.messages import ToolSpec
from ghostline_lsp.providers.base import ModelInfo
from ghostline_lsp.providers.failures import OUTPUT_LIMIT, ServiceError
from ghostline_lsp.providers.fitting.tools import mcp_server
from ghostline_lsp.providers.services import Quirk

LEAST_OUTPUT_TOKENS = 256

_TOOLS = r"['\"`]?(tools\b(?!\[|\.\w)|(tool|function)[ -](use|call(s|ing)))( param\w*)?['\"`:]?"
_NO_TOOLS = re.compile(
    rf"(support\w*|cannot use|unsupported|unknown|unrecognized)[\w ]{{0,30}}:? {_TOOLS}"
    rf"|{_TOOLS} (is |are )?(not (\w+ )?(supported|allowed|enabled|available)"
    r"|unsupported|extra inputs|requires)"
    r"|enable-auto-tool-choice"
)
_NO_IMAGES = re.compile(r"(image|vision|multi-?modal).*(support|model\b)|support.*image|image_url")
_BAD_IMAGE = re.compile(
    r"format|dimension|pixel|exceed|too (large|small|many)|at most|up to|maximum|corrupt|decod|valid image"
    r"|unsupported image\b(?! input)|media.type|mime"
)
_SIGNS: dict[Quirk, str] = {
    "no_temperature": r"temperature",
    "no_usage_option": r"stream_options|include_usage",
    "no_prompt_cache": r"cache_control|prompt_cache_key",
    "no_eager_tools": r"eager_input_streaming",
    "completion_tokens": r"use '?max_completion_tokens",
    "alternating_roles": r"must alternate|role 'user' after role 'tool'",
    "short_ids": r"length of 9",
    "plain_parameters": r"property keys should match",
    "reasoning_required": r"reasoning_content.*(passed back|missing)|missing.*reasoning_content",
    "signature_required": r"missing a thought_signature",
    "no_replay": r"encrypted.content.*(not |un)supported|include.*encrypted_content"
    r"|messages.*reasoning.*(unsup|not (supported|permitted|allowed))|reasoning_content.*unsup",
    "no_effort": r"effort|output_config",
    "no_thinking": r"reasoning\.summary|reasoning summar|support thinking|adaptive|parameter: 'reasoning'",
}
_WANTS_RESPONSES = re.compile(
    r"(use|only (supported )?(in|on|with|via)) (the )?(/?v1/responses|responses api)"
)
_TOO_MANY_TOOLS = re.compile(
    r"(tools|functions)'?:? .{0,30}(too long|maximum|at most|limit)"
    r"|(too many|max(imum)?( number)?( of)?( \d+)?|(at most|more than|up to) \d+) (tools|function)"
)
_TOOL_INDEX = re.compile(r"(?:function_declarations|tools)(?:\[|\.|', )(\d+)\b(?!\]\.function_declarations)")
_ABOUT_SCHEMAS = re.compile(r"schema|parameters|tools\.function|grammar")
_ABOUT_MESSAGES = re.compile(r"\b(messages|input|contents)(\[|\.|', )\d|image")


def wants_responses(error: ServiceError) -> bool:
    return error.status in (400, 404) and bool(_WANTS_RESPONSES.search(error.words))


def learn(info: ModelInfo, error: ServiceError, tools: Sequence[ToolSpec]) -> ModelInfo | None:
    """The model as the refusal shows it to be, or None if it teaches nothing new. `tools` are those sent."""
    if error.kind != "request" and error.status not in (404, 500, 501):
        return None
    words = error.words
    # First, since the words may quote a parameter with a name such as `temperature`.
    if error.kind == "request" and _ABOUT_SCHEMAS.search(words) and (named := _named(tools, words)):
        signs: dict[Quirk, str] = {"plain_parameters": _SIGNS["plain_parameters"]}
        return _with_quirk(info, signs, words) or _without_schemas(info, named)
    if learnt := _with_quirk(info, _SIGNS, words):
        return learnt
    if tools and _TOO_MANY_TOOLS.search(words) and (most := _number_below(len(tools), words, least=8)):
        return replace(info, max_tools=most)
    if error.kind == "request" and (named := _named(tools, words, by_name=False)):
        return _without_schemas(info, named)
    if tools and _NO_TOOLS.search(words):
        return replace(info, tools=False)
    if (limit := info.output_limit) and limit > LEAST_OUTPUT_TOKENS and OUTPUT_LIMIT.search(words):
        limit = _number_below(limit, words, least=LEAST_OUTPUT_TOKENS) or limit // 2
        room = min(limit, info.output_tokens)
        return replace(info, output_limit=limit, output_ceiling=limit, output_tokens=room)
    if info.images and error.kind != "model" and _NO_IMAGES.search(words) and not _BAD_IMAGE.search(words):
        return replace(info, images=False)
    return None


def guesses(info: ModelInfo, error: ServiceError, tools: Sequence[ToolSpec]) -> Iterator[ModelInfo]:
    """What to try when a refusal may be about a tool, and does not say which. The least loss comes first."""
    if error.kind != "request" or _ABOUT_MESSAGES.search(error.words):
        return
    servers: dict[str, set[str]] = {}
    for tool in tools:
        if server := mcp_server(tool.name):
            servers.setdefault(server, set()).add(tool.name)
    foreign = set().union(*servers.values())
    if tools and _ABOUT_SCHEMAS.search(error.words):
        yield replace(info, simplified=info.simplified | {tool.name for tool in tools})
    elif foreign:
        yield replace(info, simplified=info.simplified | foreign)
    for names in [*servers.values(), *([foreign] if len(servers) > 1 else [])]:
        yield replace(info, left_out=info.left_out | names)


def after_a_cut(info: ModelInfo, input_tokens: int, output_tokens: int) -> ModelInfo:
    """With a higher limit, since some services have a low one of their own when none is sent."""
    if input_tokens + output_tokens > 0.9 * info.context_tokens:
        return info
    reached = max(output_tokens, info.output_limit or 0)
    limit = min(max(2 * reached, info.output_tokens), info.context_tokens // 4)
    limit = min(limit, info.output_ceiling or limit)
    return replace(info, output_limit=limit, output_tokens=limit) if limit > reached else info


def _with_quirk(info: ModelInfo, signs: dict[Quirk, str], words: str) -> ModelInfo | None:
    for quirk, sign in signs.items():
        if quirk not in info.quirks and re.search(sign, words):
            return replace(info, quirks=info.quirks | {quirk})
    return None


def _named(tools: Sequence[ToolSpec], words: str, *, by_name: bool = True) -> set[str]:
    """The tools that the words point at, by their place in the list or by name."""
    names = {tools[at].name for at in map(int, _TOOL_INDEX.findall(words)) if at < len(tools)}
    if names or not by_name or _ABOUT_MESSAGES.match(words):
        return names
    quoted = set(re.findall(r"(?:function|tool) ['\"`]?([\w-]+)", words))
    return {tool.name for tool in tools if tool.name.lower() in quoted}


def _without_schemas(info: ModelInfo, names: set[str]) -> ModelInfo:
    return replace(
        info, simplified=info.simplified | names, left_out=info.left_out | (names & info.simplified)
    )


def _number_below(sent: int, words: str, *, least: int) -> int | None:
    """The limit that a refusal states. A number that is part of a name or a date is none."""
    numbers = (
        int(each.replace(",", "")) for each in re.findall(r"(?<![\w.-])\d+(?:,\d{3})*(?![\w-])", words)
    )
    return max((number for number in numbers if least <= number < sent and number != 400), default=None)
