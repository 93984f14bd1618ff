"""What commands keep from one to the next: in a project, in a session and in a run."""

import asyncio
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ghostline_lsp.permissions.rules import RuleBook
from ghostline_lsp.process.environment import LoginPath
from ghostline_lsp.process.jobs import Jobs
from ghostline_lsp.process.sandbox.backends import make_temp
from ghostline_lsp.process.sandbox.copies import Copier
from ghostline_lsp.process.snapshot import Snapshots
from ghostline_lsp.process.survey import Surveyor
from ghostline_lsp.search.files import LARGE_PROJECT_FILES
from ghostline_lsp.workspace.workspace import Workspace


class ShellHost:
    """The caches that all of a project's commands share."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.login_path = LoginPath()
        self.surveyor = Surveyor()
        self.snapshots = Snapshots()
        self.copier = Copier()

    async def prepare(self, book: RuleBook) -> None:
        """Do now what the first command would wait seconds for in a large project."""

        def survey_and_copy() -> None:
            survey = self.surveyor.survey(book)
            if sum(len(folder.files) for folder in survey.folders.values()) >= LARGE_PROJECT_FILES:
                self.snapshots.take(survey, ahead=True)

        with suppress(OSError):  # the first command will report it
            await asyncio.to_thread(survey_and_copy)

    async def aclose(self) -> None:
        await self.snapshots.aclose()


class SessionTemp:
    """What commands see as /tmp. It is made on first use, and removed with the session."""

    def __init__(self) -> None:
        self._folder: tempfile.TemporaryDirectory[str] | None = None

    @cached_property
    def path(self) -> Path:
        self._folder = tempfile.TemporaryDirectory(prefix="ghostline-", ignore_cleanup_errors=True)
        return make_temp(Path(self._folder.name))

    async def aclose(self) -> None:
        if self._folder:
            await asyncio.to_thread(self._folder.cleanup)


@dataclass
class Saving:
    """The user is asked once a run whether to save for a command that cannot see unsaved text."""

    agreed: bool | None = None


@dataclass(frozen=True)
class Shell:
    """Where one run's commands run."""

    host: ShellHost
    temp: SessionTemp
    jobs: Jobs
    saving: Saving = field(default_factory=Saving)
    lets_go_on: bool = True
    """A command that outlasts its time can become a job. Not where no model could wait for it."""
    ran: list[tuple[str, float]] = field(default_factory=list)
    """Each shell line, and the `time.monotonic()` at which its call returned."""
