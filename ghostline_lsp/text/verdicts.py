"""A review in progress: what is decided of each hunk, and which comes next."""

from typing import NamedTuple

from ghostline_lsp.text.lines import split_lines
from ghostline_lsp.user import Review, Verdict


class Decision(NamedTuple):
    accepted: bool
    reason: str = ""


class Verdicts:
    def __init__(self, review: Review) -> None:
        self.review = review
        self.made: dict[int, Decision] = {}
        """By hunk, in the order in which they were made."""
        self.next = 0

    @property
    def open(self) -> list[int]:
        return [index for index in range(len(self.review.hunks)) if index not in self.made]

    def decide(self, hunk: int | None, accepted: bool, reason: str = "") -> None:
        """With no `hunk`, all that are open."""
        for index in self.open if hunk is None else [hunk]:
            self.made.pop(index, None)
            self.made[index] = Decision(accepted, reason)
        if hunk is not None and (left := self.open):
            self.next = next((index for index in left if index > hunk), left[0])

    def reopen(self, hunk: int | None) -> None:
        """With no `hunk`, the one decided last."""
        hunk = next(reversed(self.made), self.next) if hunk is None else hunk
        self.made.pop(hunk, None)
        self.next = hunk

    def verdict(self, *, rest: bool = False) -> Verdict:
        accepted = frozenset(index for index, each in self.made.items() if each.accepted)
        reasons = {index: each.reason for index, each in self.made.items() if each.reason}
        return Verdict(accepted, reasons, rest)

    def side(self, *, new: bool) -> tuple[str, list[int]]:
        """The text with each decided hunk as decided and the open ones old or new, and where each starts."""
        before, after = split_lines(self.review.before), split_lines(self.review.after)
        lines: list[str] = []
        starts, done = [], 0
        for index, hunk in enumerate(self.review.hunks):
            lines += before[done : hunk.old_start]
            starts.append(len(lines))
            done = hunk.old_start + hunk.old_count
            if self.made.get(index, Decision(new)).accepted:
                lines += after[hunk.new_start : hunk.new_start + hunk.new_count]
            else:
                lines += before[hunk.old_start : done]
        return "".join([*lines, *before[done:]]), starts
