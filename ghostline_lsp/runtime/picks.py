"""Settings that the user picks in a chat, such as the model. A session keeps them."""

import contextlib
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, Protocol

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import Envelope, Notice, camel_case
from ghostline_lsp.runtime.configuration import Loaded
from ghostline_lsp.runtime.run import Run
from ghostline_lsp.settings import Settings
from ghostline_lsp.store.sessions import Sessions

Origin = Literal["program", "chat", "store"]
"""A program's pick lasts until the process ends. The others belong to a session."""

OVERRIDDEN = {
    "roles": ("model", "provider", "base_url", "roles"),
    "mode": ("mode",),
    "approval": ("approval",),
    "strategy": ("strategy",),
}
"""The picks that a session keeps, each with the settings that it takes the place of."""
LOOSEST_FIRST = ("auto", "write", "all")


@dataclass(frozen=True)
class Pick:
    value: Any
    origin: Origin
    made_over: str | None = None
    """A digest of the settings that it overrides, so that a later change of them can win."""


class Host(Protocol):
    """What picks need of the project."""

    settings: Settings
    runs: list[Run]

    @property
    def sessions(self) -> Sessions: ...
    def publish(self, envelope: Envelope) -> None: ...
    async def reload(self) -> None: ...
    async def load_settings(self) -> Loaded: ...


class Picks:
    def __init__(self, host: Host) -> None:
        self.flags: set[str] = set()
        """Settings that were given on the command line, which no stored pick overrides."""
        self._host = host
        self._picks: dict[str, Pick] = {}
        self._session_id: str | None = None
        """The session that they belong to. With none, they go to the next one."""
        self._notices: list[Notice] = []
        """What the last switch changed, until the user goes on."""

    def over(self, settings: Settings) -> dict[str, Any]:
        """The values to lay over these settings. A pick whose setting has changed is forgotten."""
        for key, pick in list(self._picks.items()):
            if pick.made_over is None:
                self._picks[key] = replace(pick, made_over=_digest(settings, key))
            elif pick.made_over != _digest(settings, key):
                del self._picks[key]
        return {key: pick.value for key, pick in self._picks.items()}

    async def make(self, values: Mapping[str, Any], origin: Origin) -> None:
        """A wrong value changes nothing."""
        before, self._notices = self._picks, []
        self._picks = before | {key: Pick(value, origin) for key, value in values.items()}
        try:
            await self._host.reload()
        except GhostlineError:
            self._picks = before
            raise
        self._store()

    def carry_to(self, session_id: str) -> None:
        """A request has started this session. It gets what was picked since this process started."""
        self._forget("store")
        self._session_id, self._notices = session_id, []
        self._store()

    async def show(self, session_id: str) -> None:
        """The session has been drawn anew, as after a reload, which wipes what was said of its picks."""
        if session_id != self._session_id:
            await self.switch_to(session_id)
        else:
            for notice in self._notices:
                self._host.publish(Envelope(notice, session_id))

    async def switch_to(self, session_id: str | None) -> None:
        """Change to this session's picks, and say what that changed. None is a new chat."""
        left, self._session_id, self._notices = self._session_id, session_id, []
        # All runs share the settings, which must not change under one that is going.
        if left == session_id or self._host.runs:
            return
        stored = await self._host.sessions.picks(session_id) if session_id else {}
        if stored or self._picks:
            with contextlib.suppress(GhostlineError):  # wrong settings, which the next request reports
                await self._host.reload()
                before = _described(self._host.settings)
                if left:
                    self._forget("chat", "store")
                await self._restore(stored)
                now = _described(self._host.settings)
                if changed := [f"{name} {value}" for name, value in now.items() if value != before[name]]:
                    self._say(Notice(f"In this chat: {', '.join(changed)}."))
            self._store()

    async def _restore(self, stored: Mapping[str, Any]) -> None:
        settings = (await self._host.load_settings()).settings
        for key, (value, made_over) in stored.items():
            given = self.flags.intersection(map(camel_case, OVERRIDDEN[key]))
            if key in self._picks or given or made_over != _digest(settings, key):
                continue
            if key == "approval" and LOOSEST_FIRST.index(value) < LOOSEST_FIRST.index(settings.approval):
                text = f"This chat had approval {value}, which is not kept. /approval {value} brings it back."
                self._say(Notice(text, "warning"))
            else:
                self._picks[key] = Pick(value, "store", made_over)
        await self._host.reload()

    def _forget(self, *origins: Origin) -> None:
        self._picks = {key: pick for key, pick in self._picks.items() if pick.origin not in origins}

    def _store(self) -> None:
        kept = {key: [pick.value, pick.made_over] for key, pick in self._picks.items() if key in OVERRIDDEN}
        if self._session_id and kept:
            self._host.sessions.keep_picks(self._session_id, kept)

    def _say(self, notice: Notice) -> None:
        self._notices.append(notice)
        self._host.publish(Envelope(notice, self._session_id))


def _described(settings: Settings) -> dict[str, str]:
    main = settings.roles.get("main")
    model = (main and main.model) or settings.model or "as set up"
    return {
        "model": model,
        "mode": settings.mode,
        "approval": settings.approval,
        "strategy": settings.strategy,
    }


def _digest(settings: Settings, key: str) -> str:
    """Not the values themselves, since an address can hold a password."""
    values = settings.model_dump_json(include={*OVERRIDDEN.get(key, ())})
    return hashlib.sha256(values.encode()).hexdigest()[:16]
