"""Ghostline's folders. The XDG variables are honoured on every system."""

import os
from pathlib import Path

PROJECT_FOLDER = ".ghostline"


def config_folder() -> Path:
    return _folder("config")


def data_folder() -> Path:
    return _folder("data")


def state_folder() -> Path:
    return _folder("state")


def cache_folder() -> Path:
    return _folder("cache")


def no_folder() -> Path:
    """An empty stand-in for the workspace while the editor has no folder open."""
    return (state_folder() / "no-folder").resolve()


def untitled_folder() -> Path:
    """Where an editor's untitled files are taken to lie. Nothing is ever written there."""
    return (state_folder() / "untitled").resolve()


def chat_file(session_id: str) -> Path:
    return state_folder() / "chats" / f"{session_id}.md"


def make_private(folder: Path) -> Path:
    """Create a folder that only its owner can open."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def _folder(kind: str) -> Path:
    if base := os.environ.get(f"XDG_{kind.upper()}_HOME"):
        return Path(base, "ghostline")
    import platformdirs

    return Path(getattr(platformdirs, f"user_{kind}_dir")("ghostline", appauthor=False))
