"""Tells an agent what the editor's checkers make of its edits. Edits do not wait; the next step does."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from ghostline_lsp.changes.without_typing import WithoutTyping
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.lifetime import maybe_in_thread
from ghostline_lsp.text.diff import splices
from ghostline_lsp.text.lines import with_lf
from ghostline_lsp.workspace.editor import Diagnosis, Diagnostic
from ghostline_lsp.workspace.seen import Seen
from ghostline_lsp.workspace.workspace import Workspace

Key = TypeVar("Key")
WORD = re.compile(r"\w+")
QUOTED_WORD = re.compile(r"[\"'`‘“](\w+)[\"'`’”]")


@dataclass
class _Watch:
    """One agent's edits in one run."""

    baseline: dict[Path, Diagnosis]
    """What was known just before its first edit."""
    written: dict[Path, set[str]] = field(default_factory=lambda: defaultdict(set))
    """The lines that it wrote in each file."""
    words: set[str] = field(default_factory=set)
    """The words that it added to a line or removed from one."""
    added_later: dict[Path, set[str]] = field(default_factory=dict)
    """For each file, the words that it has added to others since its last edit there."""
    unchecked: dict[Path, None] = field(default_factory=dict)
    told: dict[Path, Counter[str]] = field(default_factory=dict)
    judged: dict[Path, Diagnosis] = field(default_factory=dict)


class Checks:
    """Each agent of a run is known by its `Seen`, and hears only of its own edits."""

    def __init__(self, workspace: Workspace, seconds: float) -> None:
        self._workspace, self._editor, self._seconds = workspace, workspace.editor, seconds
        self._watches: dict[Seen, _Watch] = {}

    def will_edit(self, agent: Seen) -> None:
        if agent not in self._watches:
            self._watches[agent] = _Watch(dict(self._editor.diagnoses()))

    async def edited(self, agent: Seen, path: Path, before: str, after: str) -> None:
        watch = self._watches[agent]
        old, new = _lines(before), _lines(after)
        added: set[str] = set()
        for start, end, lines in await maybe_in_thread(len(after), splices, old, new):
            watch.written[path].update(lines)
            watch.words |= _words(old[start:end]) ^ _words(lines)
            added |= _words(lines) - _words(old[start:end])
        for words in watch.added_later.values():
            words |= added
        watch.added_later[path] = set()
        watch.unchecked[path] = None

    async def news(self, agent: Seen) -> list[Diagnostic]:
        """What the agent's edits caused and it has not been told. One wait covers all the new edits."""
        if not (watch := self._watches.get(agent)):
            return []
        await self._catch_up(watch)
        news = []
        for path, diagnosis in list(self._editor.diagnoses().items()):
            if watch.judged.get(path) is not diagnosis:
                caused = await self._caused(watch, path, diagnosis)
                news += _without(caused, watch.told.get(path, Counter()), _message)[0]
                watch.judged[path], watch.told[path] = diagnosis, Counter(map(_message, caused))
        return news

    async def remaining(self, agent: Seen) -> list[Diagnostic]:
        """What the agent's edits caused and the checkers still report.

        A checker may not look at a file again when another changes. So a finding that the agent has been told
        is left out if it quotes a name that the agent then added to another file.
        """
        if not (watch := self._watches.get(agent)):
            return []
        await self._catch_up(watch)
        diagnoses = list(self._editor.diagnoses().items())
        return [
            each
            for path, diagnosis in diagnoses
            for each in await self._caused(watch, path, diagnosis)
            if _message(each) not in watch.told.get(path, ())
            or watch.added_later.get(path, set()).isdisjoint(QUOTED_WORD.findall(each.message))
        ]

    async def _catch_up(self, watch: _Watch) -> None:
        if paths := list(watch.unchecked):
            watch.unchecked.clear()
            await self._editor.recheck(paths, self._seconds)

    async def _caused(self, watch: _Watch, path: Path, diagnosis: Diagnosis) -> list[Diagnostic]:
        known = watch.baseline.get(path)
        found = [each for each in diagnosis.found if each.is_problem]
        if not found or diagnosis is known or (known is None and path not in watch.written):
            return []
        try:
            live = (await self._workspace.read(path)).text
        except GhostlineError:  # It has been deleted since.
            return []
        lines, written = _lines(diagnosis.text or live), watch.written.get(path, set())
        typed, half_typed = await self._typing(path, live)
        if known:
            found = _added(known, found, lines)
            typed |= set(lines).difference(_lines(known.text or live))
        typed -= written
        found = [each for each in found if _line_of(each, lines) not in typed]
        # These may be old, or the typing may have confused the checker about other lines.
        doubtful = set(map(_message, known.cleared if known and not half_typed else found))
        return [
            each
            for each in found
            if _message(each) not in doubtful
            or _line_of(each, lines) in written
            or watch.words.intersection(QUOTED_WORD.findall(each.message))
        ]

    async def _typing(self, path: Path, live: str) -> tuple[set[str], bool]:
        """The lines that the user has typed and not saved, and whether they stop the file from parsing."""
        if not (buffer := self._editor.buffer(path)) or not buffer.has_typing:
            return set(), False
        without = WithoutTyping(self._workspace)
        typed = set(_lines(live)).difference(_lines(await without.text(path, live)))
        return typed, await without.if_half_typed(path, live) is not None


def _added(known: Diagnosis, found: list[Diagnostic], lines: Sequence[str]) -> list[Diagnostic]:
    """Of several with one message, the old ones are first those whose line reads as it did."""
    old_lines = _lines(known.text or "")
    old = Counter((_message(each), _line_of(each, old_lines)) for each in known.found)
    found, unmatched = _without(found, old, lambda each: (_message(each), _line_of(each, lines)))
    return _without(found, Counter(message for message, _ in unmatched.elements()), _message)[0]


def _without(
    found: Iterable[Diagnostic], known: Counter[Key], key: Callable[[Diagnostic], Key]
) -> tuple[list[Diagnostic], Counter[Key]]:
    """Pairs the two off, and returns what is left of each."""
    left, unmatched = [], known.copy()
    for each in found:
        if unmatched[key(each)] > 0:
            unmatched[key(each)] -= 1
        else:
            left.append(each)
    return left, unmatched


def _message(diagnostic: Diagnostic) -> str:
    return f"{diagnostic.source}: {diagnostic.message}"


def _lines(text: str) -> list[str]:
    return with_lf(text).split("\n")


def _line_of(diagnostic: Diagnostic, lines: Sequence[str]) -> str:
    return lines[diagnostic.line] if diagnostic.line < len(lines) else ""


def _words(lines: Sequence[str]) -> set[str]:
    return set(WORD.findall("\n".join(lines)))
