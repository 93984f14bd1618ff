"""Learning from a refused request what a model or a server cannot take."""

import re
from dataclasses import replace

from ghostline_lsp.providers.base import ModelInfo, Quirk
from ghostline_lsp.providers.failures import ServiceError

_TOOLS = r"['\"`]?(tools\b(?!\[|\.\w)|(tool|function)[ -](use|call(s|ing)))( param\w*)?['\"`:]?"
_NO_TOOLS = re.compile(
    rf"(support\w*|cannot use|unsupported|unknown|unrecognized)[\w ]{{0,30}}:? {_TOOLS}"
    rf"|{_TOOLS} (is |are )?(not (\w+ )?(supported|allowed|enabled|available)"
    r"|unsupported|extra inputs|requires)"
    r"|enable-auto-tool-choice"
)
_NO_IMAGES = re.compile(r"(image|vision|multi-?modal).*(support|model\b)|support.*image|image_url")
_SIGNS: dict[Quirk, str] = {
    "no_temperature": r"temperature",
    "no_usage_option": r"stream_options|include_usage",
    "no_prompt_cache": r"cache_control|prompt_cache_key",
    "completion_tokens": r"use '?max_completion_tokens",
    "alternating_roles": r"must alternate|role 'user' after role 'tool'",
    "short_ids": r"length of 9",
    "reasoning_required": r"reasoning_content.*(passed back|missing)|missing.*reasoning_content",
    "signature_required": r"missing a thought_signature",
    "no_replay": r"different conversation|invalid.{0,3}signature|encrypted.content|reasoning_content.*unsup",
    "no_effort": r"effort|output_config",
    "no_thinking": r"reasoning\.summary|reasoning summar|support thinking|adaptive|parameter: 'reasoning'",
}


def learn(info: ModelInfo, error: ServiceError, *, sent_tools: bool) -> ModelInfo | None:
    """The model as the refusal shows it to be, or None if it teaches nothing new."""
    if error.status not in (400, 404, 422, 500, 501):
        return None
    for quirk, sign in _SIGNS.items():
        if quirk not in info.quirks and re.search(sign, error.words):
            return replace(info, quirks=info.quirks | {quirk})
    if info.tools and sent_tools and _NO_TOOLS.search(error.words):
        return replace(info, tools=False)
    if info.images and error.kind not in ("model", "overflow") and _NO_IMAGES.search(error.words):
        return replace(info, images=False)
    return None
