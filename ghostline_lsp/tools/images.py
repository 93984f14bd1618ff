"""Image files, for a model that takes them."""

import asyncio
import base64
from pathlib import Path

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.messages import Image
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.workspace.disk import read_bytes

SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".gif", ".webp"})
MAX_IMAGE_BYTES = 20_000_000
_STARTS = {
    b"\x89PNG": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"GIF8": "image/gif",
    b"RIFF": "image/webp",
}


async def read_image(scope: Scope, path: Path) -> Image:
    name = scope.workspace.label(path)
    if not (model := await scope.model_info()).images:
        raise GhostlineError(f"{name} is an image, and {model.name} takes no images. Another model may.")
    return await asyncio.to_thread(from_file, path, name)


def from_file(path: Path, name: str) -> Image:
    _check_size(path.stat().st_size, name)
    return from_bytes(read_bytes(path, name), name)


def _check_size(size: int, name: str) -> None:
    if size > MAX_IMAGE_BYTES:
        raise GhostlineError(f"{name} is over {MAX_IMAGE_BYTES / 1e6:g} MB. Scale it down.")


def from_bytes(content: bytes, name: str) -> Image:
    _check_size(len(content), name)
    for start, media_type in _STARTS.items():
        if content.startswith(start):
            return Image(media_type, base64.b64encode(content).decode())
    raise GhostlineError(f"{name} is not a PNG, JPEG, GIF or WebP image.")
