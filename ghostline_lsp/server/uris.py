"""Between file URIs and real paths."""

import os
from pathlib import Path, PurePath
from urllib.parse import quote, unquote, urlsplit

from ghostline_lsp.locations import untitled_folder
from ghostline_lsp.workspace.paths import native


def to_path(uri: str) -> Path | None:
    """The real path, or None for anything but a file. An untitled file gets a path that does not exist."""
    try:
        parts = urlsplit(uri, allow_fragments=False)
        if parts.scheme == "untitled" and (name := PurePath(unquote(parts.path)).name) not in ("", ".."):
            return untitled_folder() / name
        if parts.scheme != "file" or not parts.path:
            return None
        host = "" if parts.netloc in ("", "localhost") else f"//{parts.netloc}"
        path = f"{parts.path}?{parts.query}" if parts.query else parts.path
        return Path(os.path.realpath(native(unquote(host + path, errors="surrogateescape"))))
    except ValueError:
        return None


def to_uri(path: Path) -> str:
    return f"untitled:{quote(path.name)}" if path.parent == untitled_folder() else path.as_uri()
