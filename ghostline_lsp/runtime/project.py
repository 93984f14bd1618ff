"""The open project: it owns the parts that outlast a session, and starts, steers and cancels runs."""

import asyncio
import contextlib
import importlib
import logging
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ghostline_lsp.agent.request import own_tools
from ghostline_lsp.agent.state import AgentScope, RunState
from ghostline_lsp.agent.toolset import shared_tools
from ghostline_lsp.changes.edits import RunEdits
from ghostline_lsp.changes.pending.inline import InlineReview
from ghostline_lsp.context.ask import Ask
from ghostline_lsp.context.completion import Completer
from ghostline_lsp.context.history import History
from ghostline_lsp.context.index.indexes import Indexes
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import Envelope, Notice, Publish, SessionOpened
from ghostline_lsp.extensions import claude_permissions
from ghostline_lsp.extensions.discovery import Extensions
from ghostline_lsp.extensions.hooks.events import Hooks
from ghostline_lsp.extensions.hooks.runner import Runner
from ghostline_lsp.extras import install_advice
from ghostline_lsp.lifetime import Lifetime
from ghostline_lsp.messages import Mode
from ghostline_lsp.permissions.audit import AuditLog
from ghostline_lsp.permissions.gate import Gate
from ghostline_lsp.permissions.rules import rule_book
from ghostline_lsp.process.jobs import Job
from ghostline_lsp.process.sandbox import backends
from ghostline_lsp.process.sandbox.layout import writable_folders
from ghostline_lsp.process.shell import Shell, ShellHost
from ghostline_lsp.providers.meter import Meter
from ghostline_lsp.providers.models import Models
from ghostline_lsp.runtime import configuration
from ghostline_lsp.runtime.logs import log_to_file
from ghostline_lsp.runtime.picks import Picks
from ghostline_lsp.runtime.run import Run
from ghostline_lsp.runtime.session import OpenSessions, Session
from ghostline_lsp.runtime.transcript.past import as_events
from ghostline_lsp.runtime.transcript.transcripts import Transcripts
from ghostline_lsp.search.programs import distrust
from ghostline_lsp.settings import Settings
from ghostline_lsp.store.database import Database
from ghostline_lsp.store.journal import latest_journal
from ghostline_lsp.store.sessions import Sessions, new_id, title_of
from ghostline_lsp.tools.shell.recovery import Recovery
from ghostline_lsp.user import RunUser, User
from ghostline_lsp.workspace.editor import Editor
from ghostline_lsp.workspace.workspace import Workspace

if TYPE_CHECKING:
    from ghostline_lsp.runtime.telemetry import Telemetry

log = logging.getLogger(__name__)

MAX_PROMPT_CHARS = 2_000_000


class Project:
    def __init__(
        self, editor: Editor, user: User, roots: Sequence[Path], given: Mapping[str, object]
    ) -> None:
        """`given` holds the front end's settings: layers, by the names that messages call them."""
        self.user = user
        self.given = dict(given)
        self.listeners: list[Callable[[Envelope], None]] = []
        self.lifetime = Lifetime()
        self.database = Database()
        self.workspace = Workspace(editor, roots, self.database)
        self.transcripts = Transcripts(self.workspace)
        self.settings = Settings()
        self.warnings: tuple[str, ...] = ()
        """About the settings."""
        self.models = Models(self.settings, self.database)
        self.inline = InlineReview(self.workspace, self.is_running)
        self.shell_host = ShellHost(self.workspace)
        self.recovery = Recovery(self.shell_host)
        self.extensions = Extensions(self.shell_host.login_path)
        self.indexes = Indexes(self.workspace, self.models, self.publish)
        self.completer = Completer(self.workspace, self.may_read, self.lifetime)
        self.runs: list[Run] = []
        """Those that have not ended, oldest first."""
        self.current_session_id: str | None = None
        self.picks = Picks(self)
        self.job_ended: Callable[[], None] = lambda: None
        self._open = OpenSessions(self.workspace, self.lifetime, lambda: self.job_ended())
        self.telemetry: Telemetry | None = None
        self._users: dict[str, RunUser] = {}
        """By the id of each turn that is being taken."""

    @property
    def sessions(self) -> Sessions:
        return Sessions(self.database, self.workspace.root)

    @property
    def jobs(self) -> list[tuple[str, Job]]:
        """The background jobs that are running, each with its session's id."""
        return [(session.id, job) for session in self._open for job in session.jobs.running]

    def last_ask(self, session_id: str) -> Ask | None:
        """The latest request that this process was given in a session."""
        return self._open.open(session_id).last_ask

    def publish(self, envelope: Envelope) -> None:
        self.transcripts.take(envelope)
        self._tell_listeners(envelope)

    async def resume(self, session_id: str) -> None:
        """Make a session the current one, and show its past."""
        past, items = await self.transcripts.show(session_id)
        self.current_session_id = session_id
        opening = Envelope(SessionOpened(past.session.title), session_id)
        spent = [Envelope(past.spent, session_id)] if past.spent else []
        for envelope in [opening, *as_events(session_id, items), *spent]:
            self._tell_listeners(envelope)
        await self.picks.show(session_id)

    def _tell_listeners(self, envelope: Envelope) -> None:
        for listen in self.listeners:
            try:
                listen(envelope)
            except Exception:
                log.exception("A listener failed on %s", envelope.event.type)

    async def reload(self) -> None:
        """Read the settings again. Every turn does, so a corrected file needs no restart."""
        loaded = await self.load_settings()
        if picked := self.picks.over(loaded.settings):
            loaded = await self.load_settings({"the choice just made": picked})
        if fresh := [warning for warning in loaded.warnings if warning not in self.warnings]:
            self.publish(Envelope(Notice(" ".join(fresh), "warning")))
        self.warnings = loaded.warnings
        log_to_file(loaded.settings)
        distrust(await asyncio.to_thread(writable_folders, self.workspace.roots, loaded.settings))
        await self._trace(loaded.settings.telemetry)
        if loaded.settings != self.settings:
            self.settings = loaded.settings
            self.models.configure(self.settings)
            for run in self.runs:
                if run.scope:
                    run.scope.gate.configure(self.settings)

    async def override(self, values: Mapping[str, Any]) -> None:
        """Change settings until this process ends. A wrong value changes nothing."""
        await self.picks.make(values, "program")

    async def load_settings(self, more: Mapping[str, object] | None = None) -> configuration.Loaded:
        """Without the user's picks."""
        theirs = await claude_permissions.restrictions(self.workspace)
        layers = {"Claude Code's settings": theirs, **self.given, **(more or {})}
        return await configuration.load(self.workspace.roots, self.database, layers)

    async def recall_last_run(self) -> None:
        """So that its undo is offered after a restart."""
        with contextlib.suppress(GhostlineError):
            if last := await latest_journal(self.database, "made", root=self.workspace.root):
                self.workspace.runs.insert(0, last.run_id)

    async def warm(self) -> None:
        """Do now what the first request would otherwise wait for. Its problems are left for that request."""
        with contextlib.suppress(GhostlineError):
            await self.recovery.run(self.settings)
        tools = await shared_tools(self.settings, self.workspace)
        tools += await own_tools(self.settings, self.workspace)
        await asyncio.to_thread(lambda: [tool.spec() for tool in tools])
        await self.extensions.plugins.scan()
        await self.models.warm()
        self.lifetime.spawn(
            self.shell_host.prepare(rule_book(self.settings.rules, tuple(self.workspace.roots)))
        )

    async def ask(self, ask: Ask, session_id: str | None = None, *, queue: bool = False) -> Run:
        """Start a run, steer the session's running one, or wait behind it. The prompt is stored on return."""
        if not ask.prompt.strip():
            raise GhostlineError("The prompt is empty. Say what Ghostline should do.")
        if len(ask.prompt) > MAX_PROMPT_CHARS:
            raise GhostlineError(
                f"The prompt is over {MAX_PROMPT_CHARS:,} characters. Put it in a file instead."
            )
        session = self._open.open(session_id or await self.sessions.create(ask.prompt))
        if session_id and session_id != self.transcripts.shown:
            await self.transcripts.show(session_id)
        if session_id:
            await self.sessions.adopt(session_id)
            await self.picks.switch_to(session_id)
        else:
            self.picks.carry_to(session.id)
        session.last_ask = ask
        ask = replace(ask, ticket=await session.hold(ask.prompt, ask.mode or self.settings.mode))
        if not session_id:
            self.publish(Envelope(SessionOpened(title_of(ask.prompt)), session.id))
        self.current_session_id = session.id
        running = next((run for run in self.runs if run.session_id == session.id), None)
        queue = queue or bool(running and running.differs_from(ask))
        if running and not queue and running.steer(ask):
            if user := self._users.get(running.id):
                # A hook may yet withhold these words, so they cannot be passed on as the reason.
                is_vetted = running.scope and running.scope.hooks.vets_prompts
                user.reject("they sent a message instead" if is_vetted else ask.prompt)
            return running
        run = Run(session, ask, lambda run_id: self.scope(session.id, ask.mode, run_id), self.publish)
        if running and queue:
            self.publish(Envelope(Notice(f"Queued: {ask.prompt}"), session.id))
        self.runs.append(run)
        self.transcripts.begin(session.id, run.id)
        run.done.add_done_callback(lambda _: self._retire(run))
        return run

    async def cancel(self, session_id: str | None = None) -> None:
        """Stop one session's runs, or all. Returns once they have stopped."""
        await asyncio.gather(*(run.cancel() for run in self.runs if session_id in (None, run.session_id)))

    @contextlib.asynccontextmanager
    async def scope(
        self, session_id: str | None, mode: Mode | None = None, run_id: str | None = None
    ) -> AsyncIterator[tuple[AgentScope, History]]:
        """Take a turn in a session, after any run that has it. With no session, there is no history."""
        user = RunUser(self.user, session_id, run_id)
        async with contextlib.AsyncExitStack() as stack:
            if run_id is None:  # a command's turn, which no `Done` will end
                stack.callback(self.transcripts.end, run_id := new_id())
                if session_id:
                    self.transcripts.begin(session_id, run_id)
            self._users[run_id] = user
            stack.callback(self._users.pop, run_id)
            if session_id:
                session = self._open.open(session_id)
                history = await stack.enter_async_context(session.turn(user, run_id))
            else:
                session = Session("", self.workspace)
                history = History(session.writer)
                stack.push_async_callback(session.aclose)
            await self.reload()
            await self.recovery.run(self.settings)
            yield self._scope(session, history, user, run_id, mode or self.settings.mode), history

    def may_read(self, path: Path) -> bool:
        """Whether the model may be shown the file: it is no secret, and no rule closes it."""
        return not rule_book(self.settings.rules, tuple(self.workspace.roots)).closes(path)

    @property
    def approval_text(self) -> str:
        """What the agent will do under today's settings, for a status line."""
        if self.settings.approval == "all":
            return "asks before reading"
        if self.settings.mode == "ask":
            return "changes nothing"
        if self.settings.approval == "auto":
            return "acts without asking"
        return "you review edits" if self.inline.is_on(self.settings) else "asks before writing"

    def is_running(self, session_id: str) -> bool:
        return any(run.session_id == session_id for run in self.runs)

    def refuse_if_running(self, session_id: str) -> None:
        if self.is_running(session_id):
            raise GhostlineError("This session is running. Stop it first, or wait for its end.")

    async def leave_session(self) -> None:
        """The next request starts a new one."""
        self.current_session_id = None
        self.publish(Envelope(SessionOpened()))
        await self.picks.switch_to(None)

    async def rewind(self, history: History, entry_id: int | None) -> None:
        """During a turn, make a session go on after this entry. What the model had seen no longer counts."""
        await history.writer.move_head(entry_id)
        self._open.open(history.writer.session_id).seen.forget()

    async def close_session(self, session_id: str) -> None:
        """End a session's runs and background jobs. Its queued prompts stay in the store."""
        await asyncio.gather(
            *(run.cancel(withdraw=False) for run in self.runs if run.session_id == session_id)
        )
        await self._open.close(session_id)

    async def aclose(self) -> None:
        await asyncio.gather(*(self.close_session(session.id) for session in self._open))
        await self.lifetime.aclose()
        await self.indexes.aclose()
        await self.extensions.aclose()
        await self.shell_host.aclose()
        if self.telemetry:
            await self.telemetry.aclose()
        await self.workspace.aclose()
        await self.models.aclose()
        await self.database.aclose()

    def _scope(self, session: Session, history: History, user: User, run_id: str, mode: Mode) -> AgentScope:
        settings, workspace = self.settings, self.workspace
        gate = Gate(settings, workspace, user, backends, session.grants)
        publish: Publish = self.publish if session.id else lambda sent: self.publish(Envelope(sent.event))
        seats = asyncio.Semaphore(settings.max_parallel)
        run = RunState(run_id, history, publish, seats, session.known_problems, mode)
        return AgentScope(
            settings=settings,
            workspace=workspace,
            user=gate.user,
            emit=run.emitter(),
            mode=mode,
            gate=gate,
            audit=AuditLog(self.database, session.id, run_id),
            edits=RunEdits(workspace, gate.user, settings, session.id, run_id, self.inline),
            feedback=self.inline.feedback,
            seen=session.seen,
            shell=Shell(self.shell_host, session.temp, session.jobs),
            model_info=self.models.info,
            session_id=session.id,
            models=self.models,
            meter=Meter(self.database, settings, session.id, run_id),
            extensions=self.extensions,
            hooks=Hooks(Runner(session.id, lambda: history.messages), session.start),
            indexes=self.indexes,
            run=run,
        )

    async def _trace(self, level: str) -> None:
        if level == self.settings.telemetry:
            return
        try:
            module = await asyncio.to_thread(importlib.import_module, "ghostline_lsp.runtime.telemetry")
        except ImportError as error:
            raise GhostlineError(
                f"`telemetry` needs the `otel` extra. {install_advice('otel')} Or set it to off."
            ) from error
        if self.telemetry is None:
            self.telemetry = module.Telemetry()
            self.listeners.append(self.telemetry.record)
        self.telemetry.level = level

    def _retire(self, run: Run) -> None:
        self.runs.remove(run)
        for session in self._open:
            if session.id != run.session_id:
                session.rest()
