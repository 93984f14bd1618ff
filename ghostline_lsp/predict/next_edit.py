"""The edit that is likely to follow the user's last one, anywhere in the same file."""

import re
from collections import Counter, deque
from dataclasses import replace
from pathlib import Path

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.lifetime import maybe_in_thread
from ghostline_lsp.messages import Request, UserMessage
from ghostline_lsp.permissions.secrets.redaction import HIDDEN_KEY
from ghostline_lsp.predict.context import NAME, Context
from ghostline_lsp.predict.prompts import NEXT_EDIT
from ghostline_lsp.predict.service import Service
from ghostline_lsp.providers.text_protocol.edit_blocks import split_edits
from ghostline_lsp.text.diff import line_changes
from ghostline_lsp.text.matching import apply_edits
from ghostline_lsp.workspace.recent import Edit

EDITS_CHARS = 3000
MAX_LINES = 20
_TOKEN = re.compile(r"\w+|^[ \t]+|\S", re.MULTILINE)


class NextEdits:
    def __init__(self, context: Context, service: Service) -> None:
        self._context, self.service = context, service
        self._dismissed: deque[tuple[Path, tuple[str, ...], tuple[str, ...]]] = deque(maxlen=100)

    async def predict(self, path: Path) -> Edit | None:
        """Its `old` lines are still in the file."""
        context, edits = self._context, self._context.edits()
        here = [edit for edit in edits if edit.path == path]
        if not here:
            return None
        last, text = here[-1], context.recent.text(path)
        # A rename is found by the old name, and a new parameter by the function's.
        names = set(filter(NAME.fullmatch, _tokens(last)[0])) or set(NAME.findall("".join(last.old)))
        file = await maybe_in_thread(len(text), context.file, last, names)
        message = UserMessage("", (file, context.diff(edits, EDITS_CHARS)))
        if (reply := await self.service.chat(Request(NEXT_EDIT, (), (message,)))) is None:
            return None
        changed = await maybe_in_thread(len(text), _changed, text, reply.text)
        offers = (
            replace(last, start=start, old=old, new=new) for start, old, new in line_changes(text, changed)
        )
        return next((offer for offer in offers if self._may_offer(offer, here)), None)

    def dismiss(self, offer: Edit) -> None:
        self._dismissed.append((offer.path, offer.old, offer.new))

    def _may_offer(self, offer: Edit, edits: list[Edit]) -> bool:
        added = [line for line in offer.new if line not in offer.old and re.search(r"\w", line)]
        return not (
            max(len(offer.old), len(offer.new)) > MAX_LINES
            or HIDDEN_KEY in "".join(added)
            or (offer.path, offer.old, offer.new) in self._dismissed
            or any(self._context.recent.was_removed(offer.path, line) for line in added)
            or any(reverses(offer, edit) for edit in edits)
        )


def reverses(offer: Edit, edit: Edit) -> bool:
    """Whether it takes back any part of the edit, or makes the opposite change elsewhere."""
    (offer_removes, offer_adds), (removed, added) = _tokens(offer), _tokens(edit)
    takes_away, brings_back = offer_removes & added, offer_adds & removed
    end = offer.start + len(offer.old)
    if offer.start < edit.end and edit.start < end and (takes_away or offer.only_blanks or not offer.new):
        return True
    if offer.start <= edit.end and edit.start <= end and (brings_back or offer.only_blanks):
        return True
    return any(map(str.isidentifier, takes_away)) and any(map(str.isidentifier, brings_back))


def _tokens(edit: Edit) -> tuple[set[str], set[str]]:
    """Those that it removes, and those that it adds."""
    old, new = (Counter(_TOKEN.findall("".join(lines))) for lines in (edit.old, edit.new))
    return set(old - new), set(new - old)


def _changed(text: str, reply: str) -> str:
    """The text with the reply's first block, if that fits in exactly one place."""
    _, calls = split_edits(re.sub(r"(?m)^(?=<{5,9} ?SEARCH)", "file\n", reply))  # A block needs a path.
    block = calls[0].arguments.get("edits", [None])[0] if calls else None
    try:
        return apply_edits(text, [(block["old"], block["new"])]) if block else text
    except GhostlineError:
        return text
