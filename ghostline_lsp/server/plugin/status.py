"""The status line of a plugin."""

import asyncio
from collections.abc import Sized

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import to_json
from ghostline_lsp.runtime import Project
from ghostline_lsp.server.connection import Connection
from ghostline_lsp.server.plugin.protocol import StatusParams
from ghostline_lsp.server.predict.suggestions import Suggestions
from ghostline_lsp.wording import counted

COMPLETION = {"on": " · completion", "paused": " · completion paused", "down": " · completion down"}


class Status:
    def __init__(
        self, connection: Connection, project: Project, waiting: Sized, suggestions: Suggestions
    ) -> None:
        self._suggestions = suggestions
        self._connection, self._project, self._waiting = connection, project, waiting
        self._sent: StatusParams | None = None
        self._model: str | None = None
        self._generation = -1
        self._looking = False

    def update(self) -> None:
        if self._connection.client.has_chat:
            asyncio.get_running_loop().call_soon(self._send)

    def _send(self) -> None:
        settings = self._project.settings
        running, pending = (
            sum(not run.done.done() for run in self._project.runs),
            len(self._waiting),
        )
        # A model that was missing may have been started since.
        worth_retrying = self._model is None and self._sent and running != self._sent.running
        generation = self._project.models.generation
        if not self._looking and (generation != self._generation or worth_retrying):
            self._generation, self._looking = generation, True
            self._connection.spawn(self._look_up_model())
        hunks = self._project.inline.pending.count
        state = "waiting for you" if pending else "working" if running else None
        model = self._model.split("/", 1)[-1] if self._model else "…" if self._looking else "no model"
        approval = self._project.approval_text
        jobs = len(self._project.jobs)
        counts = [f"{hunks:,} to review" if hunks else None, counted(jobs, "job") if jobs else None]
        text = " · ".join(filter(None, [state, *counts, model, settings.mode, approval]))
        completion = self._suggestions.state
        text += COMPLETION.get(completion, "")
        problem = self._suggestions.problem if completion == "down" else ""
        status = StatusParams(
            text,
            self._model,
            settings.mode,
            settings.approval,
            running,
            pending,
            hunks,
            completion,
            problem,
            approval,
            jobs,
        )
        if status != self._sent:
            self._sent = status
            self._connection.notify(status.method, to_json(status))

    async def _look_up_model(self) -> None:
        try:
            self._model = (await self._project.models.info()).name
        except GhostlineError:
            self._model = None
        self._looking = False
        self.update()
