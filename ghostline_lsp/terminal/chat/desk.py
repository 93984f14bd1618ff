"""The chat's `User`. Questions wait above the input, and take no key until the user turns to them."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

from textual.containers import VerticalGroup
from textual.widget import Widget

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.terminal.chat.cards import Card, ChoiceCard, DocumentCard, ReviewCard, TextCard
from ghostline_lsp.user import TOO_SOON, Answer, Question, Review, Verdict, yes_or_no

T = TypeVar("T")


class Desk(VerticalGroup):
    def __init__(self) -> None:
        super().__init__()
        self.changed: Callable[[], None] = lambda: None
        self.owner: Callable[[str | None], str] = lambda _: ""
        """Names a session that is not the shown one."""
        self._cards: list[Card[Any]] = []

    @property
    def is_waiting(self) -> bool:
        return bool(self._cards)

    @property
    def focused_pane(self) -> Widget | None:
        return next((card.pane for card in self._cards if card.has_focus_within), None)

    async def ask(self, question: Question) -> Answer:
        card = TextCard(question) if question.kind == "text" else ChoiceCard(question)
        # The rest follow from something that the user has just typed.
        expected = question.kind != "approval" and not question.from_model
        return await self._present(card, focus=expected) or Answer()

    async def review(self, review: Review) -> Verdict | None:
        return await self._present(ReviewCard(review), focus=False)

    async def show(self, name: str, text: str) -> None:
        self.run_worker(self._present(DocumentCard(name, text), focus=False))

    def answer_typed(self, text: str) -> bool:
        """Whether the input was a yes or a no to the approval on show, which it has then answered."""
        card, yes = self._cards[-1] if self._cards else None, yes_or_no(text)
        if yes is None or card is None or not card.takes_yes_or_no:
            return False
        if card.is_new:
            raise GhostlineError(TOO_SOON)
        card.answer(yes)
        return True

    def relabel(self) -> None:
        for card in self._cards:
            card.name_owner(self.owner(card.session_id))

    def focus_question(self) -> None:
        if self._cards:
            self._cards[-1].take_keys()

    async def _present(self, card: Card[T], *, focus: bool) -> T | None:
        self._cards.append(card)
        try:
            await self.mount(card)
            self._show_the_latest()
            if focus:
                card.take_keys()
            return await asyncio.shield(card.outcome)
        finally:
            self._cards.remove(card)
            if self.is_attached and self.app.is_running:
                if card.has_focus_within:
                    self.screen.query_one("Composer").focus()
                card.remove()
                self._show_the_latest()

    def _show_the_latest(self) -> None:
        """A card that the user is in stays, and comes first."""
        self._cards.sort(key=lambda card: card.has_focus_within)
        for card in self._cards:
            card.show(card is self._cards[-1])
        self.relabel()
        self.changed()
