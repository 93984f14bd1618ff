"""Turns a program and its powers into a launch inside the sandbox."""

import asyncio
import os
import shutil
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.lifetime import Lifetime, finish
from ghostline_lsp.locations import cache_folder, make_private
from ghostline_lsp.safety.policy import PROTECTED_FOLDERS
from ghostline_lsp.safety.rules import RuleBook, rule_book
from ghostline_lsp.safety.running.process import Launch
from ghostline_lsp.safety.sandbox.backends import Backend, find_backend, make_temp
from ghostline_lsp.safety.sandbox.bubblewrap import RUNTIME_FOLDERS, TEMP
from ghostline_lsp.safety.sandbox.caches import cache_variables, private_caches
from ghostline_lsp.safety.sandbox.copies import Copier, Copy
from ghostline_lsp.safety.sandbox.fence import Fence, Powers
from ghostline_lsp.safety.sandbox.placeholders import mount_point
from ghostline_lsp.safety.secrets import SECRET_VARIABLE, credential_paths
from ghostline_lsp.safety.survey import Surveyor, territories
from ghostline_lsp.settings import Settings
from ghostline_lsp.workspace.workspace import Workspace


class Surroundings(Protocol):
    """The part of a tool's scope that the sandbox needs."""

    @property
    def settings(self) -> Settings: ...
    @property
    def workspace(self) -> Workspace: ...
    @property
    def process(self) -> Lifetime: ...
    @property
    def session(self) -> Lifetime: ...


@dataclass(frozen=True)
class Enclosed:
    launch: Launch
    fence: Fence
    copies: Mapping[Path, Copy]
    """The unsaved buffers that are mounted. Their files last as long as the block."""


class SessionTemp:
    """What commands see as /tmp. It lasts from one to the next, and goes with the session."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="ghostline-", ignore_cleanup_errors=True)
        self.path = make_temp(Path(self._folder.name))

    async def aclose(self) -> None:
        await asyncio.to_thread(self._folder.cleanup)


@asynccontextmanager
async def enclose(
    around: Surroundings, launch: Launch, powers: Powers, *, write_copies: bool = False
) -> AsyncIterator[Enclosed]:
    """Start `.launch` inside the block, and end it before leaving. Raises where there is no sandbox."""
    if isinstance(backend := await find_backend(), str):
        raise GhostlineError(f"This needs a sandbox, and {backend}.")
    workspace = around.workspace
    book = rule_book(around.settings.rules, tuple(workspace.roots))
    unsaved = {}
    if powers.read and backend.mounts:
        for path, text in (await workspace.overlays()).items():
            if workspace.contains(path) and not book.closes(path):
                unsaved[path] = text, await workspace.encode(path, text)
    with ExitStack() as stack:
        builder = _Builder(around, backend, book, powers, stack)
        try:
            yield await finish(asyncio.to_thread(builder.build, launch, unsaved, write_copies))
        finally:
            await finish(asyncio.to_thread(stack.close))


class _Builder:
    """Blocking. What it makes on disk is removed when `stack` closes."""

    def __init__(
        self, around: Surroundings, backend: Backend, book: RuleBook, powers: Powers, stack: ExitStack
    ) -> None:
        self._settings = around.settings
        self._temp = around.session.keep(SessionTemp).path
        self._surveyor = around.process.keep(Surveyor)
        self._copier = around.process.keep(Copier)
        self._backend, self._book, self._powers, self._stack = backend, book, powers, stack

    def build(self, launch: Launch, unsaved: dict[Path, tuple[str, bytes]], write_copies: bool) -> Enclosed:
        powers = self._powers
        try:
            caches = private_caches(self._book.roots[0])
            fence = self._fence(launch, caches)
            copies = self._copy(unsaved) if powers.read else {}
        except OSError as error:
            raise GhostlineError(f"Cannot set up the sandbox: {error}.") from error
        files = {path: copy.file for path, copy in copies.items()}
        fence = replace(fence, copies=files, write_copies=write_copies)
        argv = list(launch.argv)
        if powers.memory_bytes:
            argv = ["/bin/sh", "-c", f'ulimit -v {powers.memory_bytes // 1024}; exec "$@"', "sh", *argv]
        kept = ("GIT_CONFIG_", *self._settings.sandbox_variables)
        environment = {
            name: value
            for name, value in launch.environment.items()
            if name.startswith(kept) or not SECRET_VARIABLE.search(name)
        }
        environment |= cache_variables(caches, environment, network=powers.network)
        argv = self._backend.build(self._backend.program, fence, argv)
        return Enclosed(Launch(argv, launch.cwd, environment, self._backend.mounts), fence, copies)

    def _fence(self, launch: Launch, caches: Path) -> Fence:
        powers, roots = self._powers, self._book.roots
        tops = territories(roots)
        writable = [path.resolve() for path in powers.also_write]
        read_only = [path.resolve() for path in powers.also_read] + _needed_from_temp(launch)
        # The other projects' caches may hold their code.
        hidden = [make_private(cache_folder() / "sandbox").resolve()]
        hidden += [path.resolve() for path in credential_paths() if self._must_hide(path)]
        if powers.read:
            survey = self._surveyor.survey(self._book)
            writable.append(caches)
            read_only += survey.protected
            hidden += survey.closed
            if not any(launch.cwd.is_relative_to(top) for top in tops):
                read_only.append(launch.cwd)
        else:
            hidden += [
                path for path in {*tops, Path.home().resolve()} if path.is_dir() and path.parent != path
            ]
        if powers.read and powers.write:
            writable += [*tops, *roots]
            writable += [
                (roots[0] / Path(path).expanduser()).resolve() for path in self._settings.sandbox_writable
            ]
            read_only += self._protect({*tops, *roots})
        elif powers.read:
            read_only += tops
        lists = [list(dict.fromkeys(paths)) for paths in (writable, read_only, hidden)]
        return Fence(launch.cwd, self._temp, lists[0], lists[1], lists[2], network=powers.network)

    def _must_hide(self, path: Path) -> bool:
        if not os.access(path, os.F_OK) or path.resolve() in self._book.roots:
            return False
        if path.name == ".npmrc":  # without a login it only says where the packages are
            return not os.access(path, os.R_OK) or any(
                key in path.read_bytes() for key in (b"_auth", b"_pass")
            )
        return True

    def _protect(self, folders: set[Path]) -> list[Path]:
        paths = [folder / name for folder in folders for name in PROTECTED_FOLDERS]
        for path in paths:
            if self._backend.mounts and os.access(path.parent, os.W_OK):
                self._stack.enter_context(mount_point(path, is_folder=True))
        return [path.resolve() for path in paths]

    def _copy(self, unsaved: dict[Path, tuple[str, bytes]]) -> dict[Path, Copy]:
        self._copier.retire(unsaved)
        if not unsaved:
            return {}
        folder = Path(tempfile.mkdtemp(dir=self._temp))
        self._stack.callback(shutil.rmtree, folder, ignore_errors=True)
        copies = {}
        for number, (path, (text, data)) in enumerate(unsaved.items()):
            copies[path] = Copy(folder / str(number), text, data)
            self._copier.write(path, copies[path])
            self._stack.enter_context(mount_point(path, is_folder=False))
        return copies


def _needed_from_temp(launch: Launch) -> list[Path]:
    """The home folder and the programs, where they lie in a folder that the sandbox replaces."""
    programs = [Path(name) for name in os.get_exec_path(launch.environment)]
    paths = [Path.home(), *(path.parent if path.name == "bin" else path for path in programs)]
    replaced = {TEMP, *RUNTIME_FOLDERS}
    return [path for path in paths if not replaced.isdisjoint(path.parents) and path == path.resolve()]
