"""Reading and changing files on the disk. Each call blocks. A change that fails raises `GhostlineError`."""

import os
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.text.encoding import NotText, decode

MAX_FILE_BYTES = 32 * 1024 * 1024


def read_bytes(path: Path, name: str) -> bytes:
    status = path.stat()
    if stat.S_ISDIR(status.st_mode):
        raise NotText(f"{name} is a folder, not a file.")
    if not stat.S_ISREG(status.st_mode):
        raise NotText(f"{name} is not a regular file.")
    if status.st_size > MAX_FILE_BYTES:
        raise NotText(f"{name} is larger than {MAX_FILE_BYTES >> 20} MB, the limit. Use a command on it.")
    return path.read_bytes()


def read_text(path: Path) -> str:
    """Blocks. Raises `OSError` or `NotText`."""
    return decode(read_bytes(path, path.name), path.name)[0]


def write(path: Path, data: bytes) -> None:
    """Replace a file all at once, keeping its mode, owner and links."""
    with _explained("write", path):
        status = path.stat()
        if not os.access(path, os.W_OK):
            raise GhostlineError(f"{path} is read-only. Ask the user to make it writable.")
        draft = path.with_name(f".ghostline-{secrets.token_hex(4)}")
        try:
            # Written even for a hard link, which must be changed in place: it proves that there is room.
            _write_new(draft, data, 0o600)
            if status.st_nlink > 1:
                path.write_bytes(data)
                return
            if hasattr(os, "chown"):
                with suppress(PermissionError):
                    os.chown(draft, status.st_uid, status.st_gid)
            shutil.copymode(path, draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def create(path: Path, data: bytes, mode: int | None = None) -> None:
    """Never overwrites."""
    with _explained("create", path):
        path.parent.mkdir(parents=True, exist_ok=True)
        _write_new(path, data, 0o666)
        if mode is not None:
            path.chmod(mode)


def rename(old: Path, new: Path) -> None:
    with _explained("rename", old):
        if os.path.lexists(new):
            raise GhostlineError(f"{new} already exists.")
        shutil.move(old, new)


def delete(path: Path) -> None:
    """A file, or an empty folder."""
    with _explained("delete", path):
        if path.is_dir():
            path.rmdir()
        else:
            path.unlink(missing_ok=True)


def make_folders(path: Path) -> list[Path]:
    """Returns those that it made, the outermost first."""
    with _explained("create", path):
        missing = [folder for folder in (*reversed(path.parents), path) if not folder.exists()]
        path.mkdir(parents=True, exist_ok=True)
        return missing


def present(path: Path) -> bool:
    return os.path.lexists(path)


def is_folder(path: Path) -> bool:
    return path.is_dir()


def has_entries(path: Path) -> bool:
    return path.is_dir() and any(path.iterdir())


def _write_new(path: Path, data: bytes, mode: int) -> None:
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        try:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        except OSError:
            path.unlink()
            raise


@contextmanager
def _explained(verb: str, path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise GhostlineError(f"Cannot {verb} {path}: {error.strerror}.") from error
