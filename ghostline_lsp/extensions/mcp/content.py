"""What a server sends, as text and images for a model."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from mcp import types

from ghostline_lsp.messages import Image
from ghostline_lsp.tools.base import MAX_RESULT_CHARS, Result
from ghostline_lsp.wording import counted, one_line

MAX_IMAGES = 8
MAX_IMAGE_MB = 20
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")


def result_of(parts: Iterable[Any], structured: Any = None, *, failed: bool = False) -> Result:
    images: list[Image] = []
    text = "\n".join(_as_text(part, images) for part in parts)
    if structured is not None and not _repeats(structured, text):
        text = f"{text}\n{json.dumps(structured, ensure_ascii=False)}".lstrip("\n")
    summary = counted(len(images), "image") if images else one_line(text, 80)
    return Result(text, summary, "error" if failed else "ok", images=tuple(images))


def _as_text(part: Any, images: list[Image]) -> str:
    """An image is added to `images`, and leaves a mark in the text."""
    match part:
        case types.TextContent() | types.TextResourceContents():
            return part.text
        case types.EmbeddedResource():
            return f"[{part.resource.uri}]\n{_as_text(part.resource, images)}"
        case types.ResourceLink():
            return f"[{part.name}: {part.uri}]"
    if (kind := getattr(part, "mime_type", None)) not in IMAGE_TYPES:
        return f"[{kind or 'binary'} content, not shown]"
    data = part.blob if isinstance(part, types.BlobResourceContents) else part.data
    if len(images) == MAX_IMAGES or len(data) * 3 // 4 > MAX_IMAGE_MB << 20:
        return f"[An image, not shown: a result can have {MAX_IMAGES}, of up to {MAX_IMAGE_MB} MB each]"
    images.append(Image(kind, data))
    return f"[Image {len(images)}]"


def _repeats(structured: Any, text: str) -> bool:
    """Servers are told to send a structured result as text too, and the SDKs wrap a bare value in one key."""
    if len(text) > MAX_RESULT_CHARS:  # it is cut, so more would not help
        return True
    try:
        if json.loads(text) == structured:
            return True
    except (ValueError, RecursionError):
        pass
    if not (text and isinstance(structured, dict) and len(structured) == 1):
        return False
    return all(str(leaf) in text or json.dumps(leaf) in text for leaf in _leaves(structured))


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _leaves(each)
    else:
        yield value
