"""One question, review or document, with its keys."""

import asyncio
from typing import ClassVar, Generic, TypeVar

from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalGroup, VerticalScroll
from textual.widgets import Input, OptionList, Static, TextArea

from ghostline_lsp.terminal.plain import plain
from ghostline_lsp.terminal.styles import coloured_diff, styled
from ghostline_lsp.user import REJECT, Answer, Question, Review, Verdict

T = TypeVar("T")


class Card(VerticalGroup, Generic[T]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "leave", "Back")]

    def __init__(self, title: str, detail: Text | None = None) -> None:
        super().__init__()
        self.outcome: asyncio.Future[T | None] = asyncio.Future()
        self.heading, self.body = Static(styled(title, "bold")), Static(detail or "")
        self.pane = VerticalScroll(self.body, can_focus=False)
        self.pane.display = bool(detail)

    def compose(self) -> ComposeResult:
        yield self.heading
        yield self.pane

    def take_keys(self) -> None:
        self.focus()

    def settle(self, outcome: T | None) -> None:
        if not self.outcome.done():
            self.outcome.set_result(outcome)

    def action_leave(self) -> None:
        self.settle(None)


class Decision(Card[T]):
    """It can be left for later, and rejected with a reason."""

    def __init__(self, title: str, detail: Text | None = None) -> None:
        super().__init__(title, detail)
        self.reason = Input(placeholder="Why not? The model reads this.", compact=True)
        self.reason.display = False

    def action_explain(self) -> None:
        self.reason.display = True
        self.screen.set_focus(self.reason)

    def action_leave(self) -> None:
        if self.reason.display:
            self.reason.display = False
            self.take_keys()
        else:
            self.screen.query_one("Composer").focus()


class ChoiceCard(Decision[Answer]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "choose(1)", "Allow"),
        Binding("n", "choose(0)", "Reject"),
        Binding("w", "explain", "Reject, and say why"),
    ]

    def __init__(self, question: Question) -> None:
        super().__init__(question.title, styled(question.detail.rstrip("\n")))
        self._question = question
        self._options = OptionList(*map(styled, question.choices), compact=True)

    def compose(self) -> ComposeResult:
        yield from super().compose()
        yield self._options
        yield self.reason

    def take_keys(self) -> None:
        self.screen.set_focus(self._options)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action == "leave" or self._question.kind == "approval"

    def action_choose(self, index: int) -> None:
        self.settle(Answer(self._question.options[index]))

    def action_leave(self) -> None:
        if self._question.kind == "pick":
            self.settle(None)
        else:
            super().action_leave()

    @on(OptionList.OptionSelected)
    def selected(self, message: OptionList.OptionSelected) -> None:
        self.action_choose(message.option_index)

    @on(Input.Submitted)
    def explained(self, message: Input.Submitted) -> None:
        self.settle(Answer(REJECT, message.value or None))


class ReviewCard(Decision[Verdict], can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "decide(True)", "Accept"),
        Binding("n", "decide(False)", "Reject"),
        Binding("w", "explain", "Reject, and say why"),
        Binding("a", "accept_all", "Accept all"),
        Binding("exclamation_mark", "accept_all(True)", "All of this run", key_display="!"),
        Binding("up,k", "move(-1)", "Previous", show=False),
        Binding("down,j", "move(1)", "Next", show=False),
    ]

    def __init__(self, review: Review) -> None:
        super().__init__(review.title)
        self._review = review
        self._accepted: dict[int, bool] = {}
        self._reasons: dict[int, str] = {}
        self._at = 0
        self._redraw()

    def compose(self) -> ComposeResult:
        yield from super().compose()
        yield self.reason

    def take_keys(self) -> None:
        self.screen.set_focus(self)

    def action_move(self, step: int) -> None:
        self._at = (self._at + step) % len(self._review.hunks)
        self._redraw()

    def action_decide(self, accept: bool) -> None:
        self._accepted[self._at] = accept
        if undecided := self._undecided:
            self._at = next((index for index in undecided if index > self._at), undecided[0])
            self._redraw()
        else:
            self.action_accept_all()

    def action_accept_all(self, rest: bool = False) -> None:
        accepted = frozenset([*self._undecided, *(index for index, yes in self._accepted.items() if yes)])
        self.settle(Verdict(accepted, self._reasons, rest))

    @on(Input.Submitted)
    def explained(self, message: Input.Submitted) -> None:
        self._reasons[self._at] = message.value
        self.reason.clear()
        self.action_leave()
        self.action_decide(False)

    @property
    def _undecided(self) -> list[int]:
        return [index for index in range(len(self._review.hunks)) if index not in self._accepted]

    def _redraw(self) -> None:
        review = self._review
        marks = {True: ("✓", "green"), False: ("✗", "red"), None: ("○", "dim")}
        heading = styled(review.title, "bold") + Text(f"  hunk {self._at + 1} of {len(review.hunks)}  ")
        for index in range(max(0, self._at - 15), min(len(review.hunks), self._at + 15)):
            mark, style = marks[self._accepted.get(index)]
            heading.append(mark, f"{style} reverse" if index == self._at else style)
        self.heading.update(heading + Text("  Rejecting reverts it." * review.applied, "dim"))
        self.body.update(coloured_diff(review.hunks[self._at].diff))
        self.pane.display = True


class TextCard(Card[Answer]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+s", "finish", "Done")]

    def __init__(self, question: Question) -> None:
        super().__init__(question.title)
        draft = plain(question.detail)
        self._field = TextArea(draft, compact=True) if "\n" in draft else Input(draft, compact=True)

    def compose(self) -> ComposeResult:
        yield from super().compose()
        yield self._field

    def take_keys(self) -> None:
        self.screen.set_focus(self._field)

    @on(Input.Submitted)
    def action_finish(self) -> None:
        self.settle(Answer(text=self._field.value if isinstance(self._field, Input) else self._field.text))


class DocumentCard(Card[None], can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("c", "copy", "Copy")]

    def __init__(self, name: str, text: str) -> None:
        super().__init__(name, styled(text))
        self._text = text

    def action_copy(self) -> None:
        self.app.copy_to_clipboard(self._text)
