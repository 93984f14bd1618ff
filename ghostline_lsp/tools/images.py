"""Image files, for a model that takes them."""

import asyncio
import base64
import io
from pathlib import Path

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.messages import Image
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.workspace.disk import read_bytes

SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".gif", ".webp"})
MAX_IMAGE_BYTES = 20_000_000


async def read_image(scope: Scope, path: Path) -> Image:
    name = scope.workspace.label(path)
    if not (model := await scope.model_info()).images:
        raise GhostlineError(f"{name} is an image, and {model.name} takes no images. Another model may.")
    return await asyncio.to_thread(_read, path, name)


def _read(path: Path, name: str) -> Image:
    from PIL import Image as Pillow

    if path.stat().st_size > MAX_IMAGE_BYTES:
        raise GhostlineError(f"{name} is over {MAX_IMAGE_BYTES / 1e6:g} MB. Scale it down.")
    content = read_bytes(path, name)
    try:
        with Pillow.open(io.BytesIO(content), formats=("PNG", "JPEG", "GIF", "WEBP")) as opened:
            return Image(Pillow.MIME[opened.format or ""], base64.b64encode(content).decode())
    except (OSError, ValueError, SyntaxError, Pillow.DecompressionBombError) as error:
        raise GhostlineError(f"{name} is not a PNG, JPEG, GIF or WebP image that can be read.") from error
