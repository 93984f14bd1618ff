"""Which paths a sandboxed program may write, may only read, and cannot see. All of it blocks."""

import os
from collections.abc import Sequence
from pathlib import Path

from ghostline_lsp.safety.running.process import Launch
from ghostline_lsp.safety.sandbox.bubblewrap import RUNTIME_FOLDERS, TEMP
from ghostline_lsp.safety.sandbox.caches import all_private_caches, private_caches
from ghostline_lsp.safety.sandbox.fence import Fence, Powers
from ghostline_lsp.safety.secrets import credential_paths
from ghostline_lsp.safety.survey import Survey, territories
from ghostline_lsp.settings import Settings


def lay_out(
    launch: Launch, powers: Powers, settings: Settings, roots: Sequence[Path], survey: Survey, temp: Path
) -> Fence:
    tops = territories(roots)

    def inside(path: Path) -> bool:
        return any(path.is_relative_to(top) for top in tops)

    writable = {path.resolve() for path in powers.also_write}
    read_only = {path.resolve() for path in powers.also_read}
    read_only.update(path for path in _needed_from_temp(launch) if not inside(path))
    hidden = {all_private_caches(), *(path.resolve() for path in credential_paths() if _holds_a_login(path))}
    hidden.difference_update(roots)
    if not powers.read:
        hidden.update(
            path for path in (*tops, Path.home().resolve()) if path.is_dir() and path.parent != path
        )
    else:
        writable.add(private_caches(roots[0]))
        # A command can plant a link named `.git`, which must not bring its target in.
        read_only.update(filter(inside, survey.protected))
        hidden.update(survey.closed)
        if powers.write:
            writable.update(tops)
            writable.update(
                (roots[0] / Path(path).expanduser()).resolve() for path in settings.sandbox_writable
            )
        else:
            read_only.update(tops)
    return Fence(
        launch.cwd, temp, sorted(writable), sorted(read_only), sorted(hidden), network=powers.network
    )


def _holds_a_login(path: Path) -> bool:
    if path.name == ".npmrc" and os.access(path, os.R_OK):  # else it only says where the packages are
        return any(key in path.read_bytes() for key in (b"_auth", b"_password"))
    return os.access(path, os.F_OK)


def _needed_from_temp(launch: Launch) -> list[Path]:
    """Its folder, the home folder and the programs, where they lie in one that the sandbox replaces."""
    programs = [name.rstrip("/").removesuffix("/bin") for name in os.get_exec_path(launch.environment)]
    replaced = tuple(f"{folder}/" for folder in (TEMP, *RUNTIME_FOLDERS))
    names = (name for name in (str(launch.cwd), str(Path.home()), *programs) if name.startswith(replaced))
    return [path for path in map(Path, names) if path == path.resolve()]
