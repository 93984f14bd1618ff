"""The input: several lines, a history, and completion of mentions and slash commands."""

from dataclasses import dataclass
from typing import ClassVar

from rich.text import Text
from textual import events, work
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.widgets import OptionList, TextArea

from ghostline_lsp.commands.menu import completions
from ghostline_lsp.context.completion import Completion
from ghostline_lsp.runtime import Project
from ghostline_lsp.terminal.plain import plain
from ghostline_lsp.terminal.styles import styled


class Suggestions(OptionList, can_focus=False):
    def __init__(self) -> None:
        super().__init__(compact=True)
        self.display = False
        self.typed = ""
        """The text that they complete."""
        self._found: list[Completion] = []

    def offer(self, typed: str, found: list[Completion]) -> None:
        self.typed, self._found, self.display = typed, found, bool(found)
        self.set_options(
            Text.assemble(plain(each.label), styled(f"  {each.detail}", "dim")) for each in found
        )
        self.highlighted = 0 if found else None

    @property
    def chosen(self) -> Completion | None:
        return self._found[self.highlighted or 0] if self._found else None


class Composer(TextArea):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+t", "send(True)", "Queue", show=False),
        Binding("ctrl+j,shift+enter", "insert_line", show=False),
        Binding("tab", "complete", show=False),
    ]

    @dataclass
    class Submitted(Message):
        text: str
        queue: bool

    def __init__(self, project: Project, suggestions: Suggestions) -> None:
        super().__init__(highlight_cursor_line=False)
        self.suggestions = suggestions
        self._project = project
        self._sent: list[str] = []
        self._place = 0
        self._draft = ""

    def show_hint(self, *, running: bool, asking: bool) -> None:
        if asking:
            self.placeholder = "y or n answers, Enter goes to the question, other words steer the run"
        elif running:
            self.placeholder = "Enter steers the run, Ctrl-T sends when it ends"
        else:
            self.placeholder = "Ask anything. @ mentions a file, / lists the commands, ! runs a shell line"

    def remember(self, text: str) -> None:
        browsing = self._place < len(self._sent)
        if self._sent[-1:] != [text]:
            self._sent.append(text)
        self._place = self._place if browsing else len(self._sent)

    def give_back(self, text: str) -> None:
        self.insert(text, (0, 0))

    def action_send(self, queue: bool = False) -> None:
        text = self.text
        if text.strip():
            self._place = len(self._sent)
            self.remember(text)
        self.clear()
        self.post_message(self.Submitted(text, queue))

    def action_insert_line(self) -> None:
        self.insert("\n")

    def action_complete(self) -> None:
        typed, chosen = self._before_cursor, self.suggestions.chosen
        if chosen and typed == self.suggestions.typed:
            start = (self.cursor_location[0], chosen.start - typed.rfind("\n") - 1)
            gap = "" if chosen.insert.endswith(("/", ":")) else " "
            self.replace(chosen.insert + gap, start, self.cursor_location, maintain_selection_offset=False)

    def action_cursor_up(self, select: bool = False) -> None:
        if self.suggestions.display:
            self.suggestions.action_cursor_up()
        elif self.navigator.is_first_wrapped_line(self.cursor_location) and not select:
            self._recall(-1)
        else:
            super().action_cursor_up(select)

    def action_cursor_down(self, select: bool = False) -> None:
        if self.suggestions.display:
            self.suggestions.action_cursor_down()
        elif self.navigator.is_last_wrapped_line(self.cursor_location) and not select:
            self._recall(1)
        else:
            super().action_cursor_down(select)

    def on_key(self, event: events.Key) -> None:
        if event.key == "enter":  # not a priority binding, which would overtake the keys before it
            event.stop().prevent_default()
            self.action_send()
        elif event.key == "escape" and self.suggestions.display:
            event.stop()
            self.suggestions.offer("", [])

    def on_text_area_changed(self) -> None:
        self._suggest(self._before_cursor if self.text not in self._sent[self._place :][:1] else "")

    @property
    def _before_cursor(self) -> str:
        return self.get_text_range((0, 0), self.cursor_location)

    @work(exclusive=True)
    async def _suggest(self, typed: str) -> None:
        self.suggestions.offer(typed, await completions(self._project, typed) if typed else [])

    def _recall(self, step: int) -> None:
        if not 0 <= self._place + step <= len(self._sent):
            return
        if self._place == len(self._sent):
            self._draft = self.text
        self._place += step
        self.text = [*map(plain, self._sent), self._draft][self._place]
        self.move_cursor(self.document.end)
