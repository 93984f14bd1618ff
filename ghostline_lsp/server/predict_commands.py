"""The commands about suggestions, and `ghostline.finish`."""

from typing import Any

from pydantic import Field

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.predict.finish import finishing
from ghostline_lsp.server.backend import Backend
from ghostline_lsp.server.commands import ServerCommand, start
from ghostline_lsp.server.uris import to_path

PAUSE_MINUTES = 15


class Finish(ServerCommand):
    """Start a run that finishes what the user's edits of the last ten minutes began, in any file.

    `uri` is the active file. It waits behind the session's running one. Returns what `ghostline.ask` does.
    """

    command_name = "finish"
    uri: str | None = None
    session_id: str | None = None
    wait: bool | None = None

    async def run(self, backend: Backend) -> Any:
        await backend.editor.flush()
        await backend.project.reload()  # Its rules say which edits may be shown.
        ask = finishing(backend.suggestions.context, to_path(self.uri) if self.uri else None)
        return await start(backend, ask, self.session_id, queue=True, wait=bool(self.wait))


class Pause(ServerCommand):
    """Make no suggestions for some `minutes`; 0 ends a pause. With none, pause for 15 or end a pause.

    Returns `{text}`, to show.
    """

    command_name = "completion.pause"
    minutes: float | None = Field(None, ge=0, le=1e6)

    async def run(self, backend: Backend) -> Any:
        suggestions = backend.suggestions
        await suggestions.refresh()
        if suggestions.state == "off":
            raise GhostlineError("Completion is off. Set `completionModel` to turn it on.")
        usual = 0 if suggestions.state == "paused" else PAUSE_MINUTES
        suggestions.pause(minutes := usual if self.minutes is None else self.minutes)
        return {"text": f"Completion is paused for {minutes:g} minutes." if minutes else "Completion is on."}


class Dismiss(ServerCommand):
    """Do not suggest the last `ghostline/nextEdit` again. Returns null."""

    command_name = "nextEdit.dismiss"

    async def run(self, backend: Backend) -> None:
        backend.suggestions.dismiss()


COMMANDS = (Finish, Pause, Dismiss)
