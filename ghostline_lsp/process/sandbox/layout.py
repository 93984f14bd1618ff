"""Which paths a sandboxed program may write, may only read, and cannot see. All of it blocks."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ghostline_lsp.permissions.secrets.files import credential_paths, is_secret_name
from ghostline_lsp.process.launch import Launch
from ghostline_lsp.process.sandbox.bubblewrap import RUNTIME_FOLDERS, TEMP
from ghostline_lsp.process.sandbox.fence import Fence, Powers
from ghostline_lsp.process.sandbox.guards import Guarded
from ghostline_lsp.process.survey import Survey
from ghostline_lsp.settings import Settings
from ghostline_lsp.workspace.paths import within
from ghostline_lsp.workspace.repository import territories


class Places(NamedTuple):
    roots: Sequence[Path]
    tops: Sequence[Path]
    """The roots' whole repositories."""
    caches: Path
    """This project's, beside those of the others."""
    temp: Path
    skills: Sequence[Path] = ()
    """Can be read, although they may lie in a hidden folder such as `~/.claude`."""


def writable_folders(roots: Sequence[Path], settings: Settings) -> list[Path]:
    added = (os.path.expanduser(path) for path in settings.sandbox_writable)  # noqa: PTH111 (Path's can raise)
    return [*territories(roots), *((roots[0] / path).resolve() for path in added)] if roots else []


def lay_out(
    launch: Launch, powers: Powers, settings: Settings, places: Places, survey: Survey, guarded: Guarded
) -> Fence:
    roots, tops, caches, temp, skills = places

    def inside(path: Path) -> bool:
        return any(within(path, top) for top in tops)

    writable = {path.resolve() for path in powers.also_write}
    read_only = {path.resolve() for path in powers.also_read}
    read_only.update(path for path in _needed_from_temp(launch) if not inside(path))
    hidden = {caches.parent, *(path.resolve() for path in credential_paths() if _holds_a_login(path))}
    hidden.difference_update(roots)
    if not powers.read:
        hidden.update(
            path for path in (*tops, Path.home().resolve()) if path.is_dir() and path.parent != path
        )
    else:
        writable.add(caches)
        # A command can plant a link named `.git`, which must not bring its target in.
        read_only.update(filter(inside, survey.protected))
        hidden.update(guarded.closed)
        read_only.update(skills)
        hidden.update(path for skill in skills for path in skill.glob("*") if is_secret_name(path.name))
        if powers.write:
            writable.update(writable_folders(roots, settings))
        else:
            read_only.update(tops)
    # A rule can name a folder above the workspace. Mounting that would show what the sandbox hides in it.
    locked = {path for path in guarded.locked if not writable.isdisjoint(path.parents)}
    locked.update(path for path in writable if any(within(path, each) for each in guarded.locked))
    locked = {path for path in locked if hidden.isdisjoint((path, *path.parents))}
    above = {folder for path in (*hidden, *read_only, *locked) for folder in path.parents}
    return Fence(
        launch.cwd,
        temp,
        sorted(writable - locked),
        sorted(read_only),
        sorted(hidden),
        network=powers.network,
        locked=sorted(locked),
        pinned=sorted(folder for folder in above if not writable.isdisjoint(folder.parents)),
    )


def _holds_a_login(path: Path) -> bool:
    if path.name == ".npmrc" and os.access(path, os.R_OK):  # else it only says where the packages are
        return any(key in path.read_bytes() for key in (b"_auth", b"_password"))
    return True


def _needed_from_temp(launch: Launch) -> list[Path]:
    """Its folder, the home folder and the programs, where they lie in one that the sandbox replaces."""
    programs = [name.rstrip("/").removesuffix("/bin") for name in os.get_exec_path(launch.environment)]
    replaced = tuple(f"{folder}/" for folder in (TEMP, *RUNTIME_FOLDERS))
    names = (name for name in (str(launch.cwd), str(Path.home()), *programs) if name.startswith(replaced))
    return [path for path in map(Path, names) if path == path.resolve()]
