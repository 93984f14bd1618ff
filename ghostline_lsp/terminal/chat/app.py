"""The chat's layout and keys."""

import asyncio
import contextlib
from collections.abc import Iterator
from typing import ClassVar

from rich.text import Text
from textual import on
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widgets import Footer, Static

from ghostline_lsp.commands.registry import commands, parse, submit
from ghostline_lsp.commands.sessions.commands import Resume
from ghostline_lsp.context.ask import Ask
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import Activity, Done, Envelope, Notice, Spent
from ghostline_lsp.items import Action, Add, Change, Draft, Item, Leave, PromptItem, Reset, State, StepsItem
from ghostline_lsp.runtime import Project
from ghostline_lsp.terminal.chat.composer import Composer, Suggestions
from ghostline_lsp.terminal.chat.desk import Desk
from ghostline_lsp.terminal.chat.transcript import Line, Transcript
from ghostline_lsp.terminal.plain import plain
from ghostline_lsp.terminal.styles import line_of, styled
from ghostline_lsp.wording import counted


class Chat(App[str]):
    """It returns what was typed and not sent."""

    CSS_PATH = "chat.tcss"
    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = "Composer"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "stop", "Stop"),
        Binding("ctrl+c", "interrupt", show=False, priority=True),
        Binding("ctrl+r", "review", "Review", priority=True),
        Binding("ctrl+n", "slash('new')", "New"),
        Binding("ctrl+s", "slash('sessions')", "Sessions"),
        Binding("ctrl+b", "slash('branches')", "Branches"),
        Binding("ctrl+p", "slash('menu')", "Commands"),
        Binding("ctrl+q", "quit", "Quit", priority=True),
        Binding("pageup", "page(-1)", show=False, priority=True),
        Binding("pagedown", "page(1)", show=False, priority=True),
    ]

    def __init__(self, project: Project, desk: Desk, session_id: str | None = None) -> None:
        super().__init__()
        self._project, self._desk, self._first_session = project, desk, session_id
        self._transcript, self._composer = Transcript(), Composer(project, Suggestions())
        self._status, self._todos = Static(id="status"), Static(id="todos")
        self._model = "no model"
        self._usage, self._round = "", 0
        self._activity = ""

    def compose(self) -> ComposeResult:
        yield self._status
        with Horizontal(id="middle"):
            yield self._transcript
            yield self._todos
        yield self._desk
        yield self._composer.suggestions
        yield self._composer
        yield Footer(compact=True)

    def on_mount(self) -> None:
        # From Python 3.12 on, Textual makes tasks start at once. The runtime counts on their starting later.
        asyncio.get_running_loop().set_task_factory(None)
        self._project.transcripts.watchers.append(self._draw)
        self._project.listeners.append(self._follow)
        self._desk.owner = self._project.transcripts.owner
        self._desk.changed = self._project.job_ended = self._update_status
        self._update_status()
        self.run_worker(self._start())

    def on_unmount(self) -> None:
        self._project.transcripts.watchers.remove(self._draw)
        self._project.listeners.remove(self._follow)
        self._project.job_ended = lambda: None

    @on(Line.Pressed)
    def press(self, message: Line.Pressed) -> None:
        self.run_worker(self._execute(message.action))

    @on(Composer.Submitted)
    async def send(self, message: Composer.Submitted) -> None:
        if not message.text.strip():
            self.action_review()
        elif not await self._submit(message.text, queue=message.queue, from_input=True):
            self._composer.give_back(message.text)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """A card's own keys need the footer's room."""
        return action not in ("slash", "review") or self._desk.focused_pane is None

    async def action_slash(self, name: str) -> None:
        await self._submit(f"/{name}")

    def action_review(self) -> None:
        self._desk.focus_question()

    def action_stop(self) -> None:
        self._project.lifetime.spawn(self._project.cancel())

    async def action_interrupt(self) -> None:
        """Copy, stop or leave, whichever comes first."""
        if selected := self.screen.get_selected_text():
            self.copy_to_clipboard(selected)
            self.screen.clear_selection()
        elif self._project.runs:
            self.action_stop()
        else:
            await self.action_quit()

    async def action_quit(self) -> None:
        self.exit(plain(self._composer.text))

    def action_page(self, direction: int) -> None:
        pane = self._desk.focused_pane or self._transcript
        (pane.scroll_page_down if direction > 0 else pane.scroll_page_up)(animate=False)

    async def _start(self) -> None:
        project = self._project
        with self._showing_errors():
            if self._first_session:
                await Resume(session_id=self._first_session).run(project)
            await project.reload()
            await project.warm()
            self._model = (await project.models.info()).name
        self._update_status()

    async def _submit(self, text: str, *, queue: bool = False, from_input: bool = False) -> bool:
        project = self._project
        with self._showing_errors():
            if queue or not self._desk.answer_typed(text):
                await submit(
                    project, Ask(text), project.current_session_id, queue=queue, from_input=from_input
                )
            self._transcript.anchor()
            return True
        return False

    async def _execute(self, action: Action) -> None:
        if action.command == "ghostline.ask":
            await self._submit(action.argument["prompt"])
            return
        with self._showing_errors():
            await parse(commands(), action.command, action.argument).run(self._project)

    async def _name_the_model(self) -> None:
        with contextlib.suppress(GhostlineError):
            self._model = (await self._project.models.info()).name
        self._update_status()

    @contextlib.contextmanager
    def _showing_errors(self) -> Iterator[None]:
        try:
            yield
        except GhostlineError as error:
            self._project.publish(Envelope(Notice(str(error), "error")))

    def _draw(self, session_id: str | None, change: Change) -> None:
        if session_id not in (None, self._project.transcripts.shown):
            return
        self._transcript.draw(change)
        match change:
            case State():
                self._usage = change.usage
                self._update_status()
            case Reset():
                self._round, self._todos.display = 0, False
                self._desk.relabel()
                for item in change.items:
                    self._draw_outside(item)
            case Add():
                self._draw_outside(change.item)
            case Draft():
                self._composer.give_back(plain(change.text))
            case Leave():
                self.call_later(self.action_quit)

    def _draw_outside(self, item: Item) -> None:
        """What an item means for the panes around the transcript."""
        if isinstance(item, StepsItem):
            self._todos.update(line_of(item))
            self._todos.display = bool(item.steps)
        elif isinstance(item, PromptItem):
            self._composer.remember(item.text)

    def _follow(self, envelope: Envelope) -> None:
        """The status line tells of what is not in the transcript."""
        event = envelope.event
        if envelope.session_id in (None, self._project.transcripts.shown):
            self._activity = event.text if isinstance(event, Activity) else ""
            self._round = event.round if isinstance(event, Spent) else self._round
        a_command_spoke = isinstance(event, Notice) and envelope.run_id is None
        if isinstance(event, Done) or a_command_spoke:
            self.run_worker(self._name_the_model())
        self._update_status()
        if isinstance(event, Done):
            self.call_later(self._update_status)  # its run counts as going until this returns

    def _update_status(self) -> None:
        project, settings = self._project, self._project.settings
        running = any(not run.done.done() for run in project.runs)
        state = "waiting for you" if self._desk.is_waiting else self._activity or "working" * running
        parts = [project.workspace.root.name, self._model, settings.mode, project.approval_text]
        jobs = counted(len(project.jobs), "job") if project.jobs else ""
        parts += filter(None, [jobs, f"round {self._round}" * bool(self._round), self._usage])
        line = Text.assemble(styled(f"{state} · ", "bold") if state else "", plain(" · ".join(parts)))
        self._status.update(line, layout=False)
        self._composer.show_hint(running=running, asking=self._desk.is_waiting)
