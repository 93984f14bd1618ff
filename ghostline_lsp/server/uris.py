"""Between file URIs and real paths."""

import os
from pathlib import Path
from urllib.parse import unquote, urlsplit

from ghostline_lsp.workspace.paths import native


def to_path(uri: str) -> Path | None:
    """The real path, or None for anything but a file."""
    try:
        parts = urlsplit(uri, allow_fragments=False)
        if parts.scheme != "file" or not parts.path:
            return None
        host = "" if parts.netloc in ("", "localhost") else f"//{parts.netloc}"
        path = f"{parts.path}?{parts.query}" if parts.query else parts.path
        return Path(os.path.realpath(native(unquote(host + path, errors="surrogateescape"))))
    except ValueError:
        return None


def to_uri(path: Path) -> str:
    return path.as_uri()
