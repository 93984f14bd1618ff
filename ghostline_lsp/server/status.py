"""The status line of a plugin."""

import asyncio
from typing import TYPE_CHECKING

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import to_json
from ghostline_lsp.runtime import Runtime
from ghostline_lsp.server.prompts import Prompts
from ghostline_lsp.server.protocol import StatusParams
from ghostline_lsp.settings import Settings

if TYPE_CHECKING:
    from ghostline_lsp.server.app import Server


class Status:
    def __init__(self, server: "Server", runtime: Runtime, prompts: Prompts) -> None:
        self._server, self._runtime, self._prompts = server, runtime, prompts
        self._sent: StatusParams | None = None
        self._model: str | None = None
        self._model_for: Settings | None = None
        self._looking = False

    def update(self) -> None:
        if self._server.client.handles("events"):
            asyncio.get_running_loop().call_soon(self._send)

    def _send(self) -> None:
        settings = self._runtime.settings
        running, pending = sum(not run.done.done() for run in self._runtime.runs), len(self._prompts.pending)
        # A model that was missing may have been started since.
        worth_retrying = self._model is None and self._sent and running != self._sent.running
        if not self._looking and (settings is not self._model_for or worth_retrying):
            self._model_for, self._looking = settings, True
            self._server.lifetime.spawn(self._look_up_model())
        state = "waiting for you" if pending else "working" if running else None
        model = self._model.split("/", 1)[-1] if self._model else "…" if self._looking else "no model"
        text = " · ".join(filter(None, [state, model, settings.mode, settings.approval]))
        status = StatusParams(text, self._model, settings.mode, settings.approval, running, pending)
        if status != self._sent:
            self._sent = status
            self._server.protocol.notify(status.method, to_json(status))

    async def _look_up_model(self) -> None:
        try:
            self._model = (await self._runtime.models.info()).name
        except GhostlineError:
            self._model = None
        self._looking = False
        self.update()
