"""Mount points for paths that are not on disk: a buffer-only file, or a `.git` that must not be created.

A placeholder is empty and has the sticky bit, so that one left by a crash is known too. Every sandbox that
uses it holds a shared lock, as removing it would undo their mounts; the last to leave removes it.
"""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ghostline_lsp.process.ledger import if_killed


def is_placeholder(status: os.stat_result) -> bool:
    if stat.S_ISDIR(status.st_mode):
        return stat.S_IMODE(status.st_mode) == stat.S_ISVTX | 0o750
    return bool(status.st_mode & stat.S_ISVTX) and status.st_size == 0


@contextmanager
def mount_point(path: Path, *, is_folder: bool) -> Iterator[None]:
    """Blocking. Makes sure that `path` exists meanwhile."""
    with ExitStack() as stack:
        if not path.exists() or is_placeholder(path.stat()):
            stack.enter_context(mount_point(path.parent, is_folder=True))
            stack.enter_context(if_killed("placeholder", str(path)))
            stack.callback(_release, path, _hold(path, is_folder))
        yield


def remove_abandoned(path: Path) -> None:
    """Removes a killed server's placeholder, unless another server's sandbox is using it."""
    if sys.platform != "win32":
        with suppress(OSError):
            _release(path, os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK))


def _hold(path: Path, is_folder: bool) -> int:
    if sys.platform == "win32":
        raise NotImplementedError("Windows has no sandbox.")
    import fcntl

    while True:
        with suppress(FileExistsError):
            if is_folder:
                path.mkdir(stat.S_ISVTX | 0o750)
                path.chmod(stat.S_ISVTX | 0o750)
            else:
                path.touch(stat.S_ISVTX | 0o666, exist_ok=False)
        try:
            descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW)
        except FileNotFoundError:
            continue
        fcntl.flock(descriptor, fcntl.LOCK_SH)
        if os.fstat(descriptor).st_nlink:
            return descriptor
        os.close(descriptor)  # its last user removed it just now


def _release(path: Path, descriptor: int) -> None:
    if sys.platform == "win32":
        raise NotImplementedError("Windows has no sandbox.")
    import fcntl

    try:
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            status = os.fstat(descriptor)
            if not os.path.samestat(status, path.lstat()):
                return
            if not is_placeholder(status):
                os.fchmod(descriptor, stat.S_IMODE(status.st_mode) & ~stat.S_ISVTX)
            elif not stat.S_ISDIR(status.st_mode):
                path.unlink()
            elif any(path.iterdir()):
                os.fchmod(descriptor, stat.S_IMODE(path.parent.stat().st_mode) & ~stat.S_ISVTX)
            else:
                path.rmdir()
    finally:
        os.close(descriptor)
