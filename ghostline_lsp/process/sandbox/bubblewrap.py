"""The sandbox on Linux."""

import os
from collections.abc import Sequence
from pathlib import Path

from ghostline_lsp.process.sandbox.fence import Fence
from ghostline_lsp.workspace.paths import within

TEMP = Path("/tmp")
RUNTIME_FOLDERS = (Path("/run"), Path("/var/tmp"))
"""Emptied, like /tmp, since their sockets (Docker's, the desktop's, the editor's) lead out of the sandbox."""
SYSTEM_PATHS = ("/etc/resolv.conf", "/run/current-system", "/run/opengl-driver")
"""These may lie in an emptied folder."""


def command(program: str, fence: Fence, argv: Sequence[str]) -> list[str]:
    mounts: list[tuple[Path, list[str]]] = [(TEMP, ["--bind", str(fence.temp / "tmp")])]
    mounts += [(Path("/dev"), ["--dev"]), (Path("/proc"), ["--proc"])]
    project = {*RUNTIME_FOLDERS, Path(os.environ.get("XDG_RUNTIME_DIR") or "/run")}
    mounts += [(path, ["--tmpfs"]) for path in project if path.is_dir() and path != TEMP]
    for name in filter(os.path.exists, SYSTEM_PATHS):
        source = os.path.realpath(name)
        if within(target := name if name.startswith("/run") else source, "/run"):
            mounts.append((Path(target), ["--ro-bind-try", source]))
    mounts += [(path, ["--ro-bind-try", str(path)]) for path in (*fence.read_only, *fence.locked)]
    mounts += [(path, ["--bind-try", str(path)]) for path in fence.writable]
    for path, copy in fence.copies.items():
        writable = fence.write_copies and not any(within(path, each) for each in fence.locked)
        mounts.append((path, ["--bind" if writable else "--ro-bind", str(copy)]))
    folders = [path for path in fence.hidden if path.is_dir()]
    # An empty file, since tools that load `.env` fail on one that they cannot open.
    empty = ["--ro-bind", str(fence.temp / "empty")]
    mounts += [(path, ["--tmpfs"] if path in folders else empty) for path in fence.hidden]

    options = ["--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]
    options += ["--share-net"] if fence.network else []
    options += ["--ro-bind", "/", "/"]
    # Linux will not rename a mount point, even one that a later mount covers. These are covered, so that
    # they do not divide the workspace into file systems between which no file could be renamed.
    for path in fence.pinned:
        options += ["--ro-bind-try", str(path), str(path)]
    for path, mount in sorted(mounts, key=lambda mount: len(mount[0].parts)):
        options += [*mount, str(path)]
    for path in folders:
        options += ["--remount-ro", str(path)]
    return [program, *options, "--setenv", "TMPDIR", str(TEMP), "--chdir", str(fence.cwd), "--", *argv]
