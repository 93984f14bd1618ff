"""One question, review or document, with its keys."""

import asyncio
import time
from typing import ClassVar, Generic, TypeVar

from rich.text import Text
from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalGroup, VerticalScroll
from textual.widgets import Input, OptionList, Static, TextArea

from ghostline_lsp.terminal import keyboard
from ghostline_lsp.terminal.plain import plain
from ghostline_lsp.terminal.styles import coloured_diff, document, key_of, styled
from ghostline_lsp.text.verdicts import Verdicts
from ghostline_lsp.user import REJECT, Answer, Option, OptionKind, Question, Review, Verdict

T = TypeVar("T")


class Card(VerticalGroup, Generic[T]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "leave", "Back")]

    def __init__(self, title: str, detail: Text | None = None) -> None:
        super().__init__()
        self.outcome: asyncio.Future[T | None] = asyncio.Future()
        self.heading, self.body = Static(styled(title, "bold")), Static(detail or "")
        self.pane = VerticalScroll(self.body, can_focus=False)
        self.pane.display = bool(detail)
        self.session_id: str | None = None
        self._owner = Static()
        self._owner.display = False
        self._shown_at = time.monotonic()

    @property
    def is_new(self) -> bool:
        return time.monotonic() < self._shown_at + keyboard.SETTLE_SECONDS

    def show(self, shown: bool) -> None:
        if shown and not self.display:
            self._shown_at = time.monotonic()
        self.display = shown

    def name_owner(self, owner: str) -> None:
        self._owner.update(styled(f"{owner} asks:", "yellow"))
        self._owner.display = bool(owner)

    def compose(self) -> ComposeResult:
        yield self._owner
        yield self.heading
        yield self.pane

    def take_keys(self) -> None:
        self.focus()

    def settle(self, outcome: T | None) -> None:
        if not self.outcome.done():
            self.outcome.set_result(outcome)

    def action_leave(self) -> None:
        self.settle(None)

    @property
    def takes_yes_or_no(self) -> bool:
        return False

    def answer(self, yes: bool) -> None:
        """The whole card, from the chat's input."""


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
        Binding("y", "choose('allow')", "Allow"),
        Binding("n", "choose('reject')", "Reject"),
        Binding("w", "explain", "Reject, and say why"),
    ]

    def __init__(self, question: Question) -> None:
        super().__init__(question.title, styled(question.detail.rstrip("\n")))
        self._question, self.session_id = question, question.owner.session_id
        labels = (styled(f"{key_of(option)}  {option.label}".lstrip()) for option in question.options)
        self._options = OptionList(*labels, compact=True)

    def compose(self) -> ComposeResult:
        yield from super().compose()
        yield self._options
        yield self.reason

    def take_keys(self) -> None:
        self.screen.set_focus(self._options)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action == "leave" or self._question.kind == "approval"

    def on_key(self, key: events.Key) -> None:
        for option in self._question.options:
            if key.character == key_of(option) and not self.reason.has_focus:
                self._choose(option)

    @property
    def takes_yes_or_no(self) -> bool:
        return self._question.kind == "approval"

    def answer(self, yes: bool) -> None:
        self.action_choose("allow" if yes else "reject")

    def action_choose(self, kind: OptionKind) -> None:
        self._choose(self._question.option(kind))

    def _choose(self, option: Option | None) -> None:
        if self._question.kind == "pick" or not self.is_new:
            self.settle(Answer(option))

    def action_leave(self) -> None:
        if self._question.kind == "pick":
            self.settle(None)
        else:
            super().action_leave()

    @on(OptionList.OptionSelected)
    def selected(self, message: OptionList.OptionSelected) -> None:
        self._choose(self._question.options[message.option_index])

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
        self._review, self._verdicts, self.session_id = review, Verdicts(review), review.owner.session_id
        self._redraw()

    def compose(self) -> ComposeResult:
        yield from super().compose()
        yield self.reason

    def take_keys(self) -> None:
        self.screen.set_focus(self)

    @property
    def takes_yes_or_no(self) -> bool:
        return True

    def answer(self, yes: bool) -> None:
        self._decide(None, yes)

    def action_move(self, step: int) -> None:
        self._verdicts.next = (self._verdicts.next + step) % len(self._review.hunks)
        self._redraw()

    def action_decide(self, accept: bool) -> None:
        if not self.is_new:
            self._decide(self._verdicts.next, accept)

    def action_accept_all(self, rest: bool = False) -> None:
        if not self.is_new:
            self._decide(None, True, rest=rest)

    @on(Input.Submitted)
    def explained(self, message: Input.Submitted) -> None:
        self.reason.clear()
        self.action_leave()
        self._decide(self._verdicts.next, False, message.value)

    def _decide(self, hunk: int | None, accept: bool, reason: str = "", *, rest: bool = False) -> None:
        self._verdicts.decide(hunk, accept, reason)
        if self._verdicts.open:
            self._redraw()
        else:
            self.settle(self._verdicts.verdict(rest=rest))

    def _redraw(self) -> None:
        review, at = self._review, self._verdicts.next
        heading = styled(review.title, "bold") + Text(f"  hunk {at + 1} of {len(review.hunks)}  ")
        for index in range(max(0, at - 15), min(len(review.hunks), at + 15)):
            made = self._verdicts.made.get(index)
            mark, style = ("○", "dim") if made is None else ("✓", "green") if made.accepted else ("✗", "red")
            heading.append(mark, f"{style} reverse" if index == at else style)
        self.heading.update(heading + Text("  Rejecting reverts it." * review.applied, "dim"))
        self.body.update(coloured_diff(review.hunks[at].diff))
        self.pane.display = True


class TextCard(Card[Answer]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+s", "finish", "Done")]

    def __init__(self, question: Question) -> None:
        super().__init__(question.title)
        draft = plain(question.detail)
        self._field = (
            TextArea(draft, compact=True)
            if "\n" in draft
            else Input(draft, password=question.secret, compact=True)
        )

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
        super().__init__(name, document(name, text))
        self._text = text

    def action_copy(self) -> None:
        self.app.copy_to_clipboard(self._text)
