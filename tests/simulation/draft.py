"""A file under review, and what must hold of it, worked out with none of the server's diffing or merging.

Fence lines, which nobody changes, divide the file into parts. A part's lines all differ, so each has a known
author. The agent adds, removes and changes lines. The user types lines anywhere, and comments on a part's
head line, whose value the agent changes. Decisions take a part at a time.
"""

import re
import string
from itertools import count

COMMENT = re.compile(r" +# typed\d+")
FENCE = "fence "


class Draft:
    def __init__(self, dice):
        self.dice, self._numbers = dice, count(1)
        self.base = [self._first_lines() for _ in range(dice.randint(1, 4))]
        """Each part as rejecting would leave it, without the user's typing."""
        self.own = list(self.base)
        """Each part as it should be now, without the user's typing."""
        self.lines = [
            line for number, part in enumerate(self.base) for line in [f"{FENCE}{number}"][:number] + part
        ]
        self.decisions = []
        """For each that can be taken back: `base` or `own`, and what its parts held before."""

    @property
    def text(self):
        return "".join(f"{line}\n" for line in self.lines)

    @property
    def pending(self):
        return [number for number, part in enumerate(self.own) if part != self.base[number]]

    def part_at(self, line):
        return sum(each.startswith(FENCE) for each in self.lines[:line])

    def rewritten(self):
        """The lines after an edit of the agent's, which `edited` then takes."""
        lines, dice = list(self.lines), self.dice
        for _ in range(dice.randint(1, 3)):
            at = dice.randint(0, len(lines))
            line = lines[at] if at < len(lines) else ""
            if line.startswith("head"):
                lines[at] = re.sub(r"= \d+", f"= {next(self._numbers)}", line)
            else:
                gone = "=" in line and dice.random() < 0.6
                lines[at : at + gone] = [self._line() for _ in range(dice.randint(not gone, 3))]
        return lines

    def edited(self, lines):
        self.lines, self.own = lines, [_own(part) for part in _parts(lines)]
        self.decisions.clear()

    def type(self):
        """Returns the line, the keys, and whether they go at its end. If not, they make a line above it."""
        word, dice = f"typed{next(self._numbers)}", self.dice
        fresh = {line for part in self.own for line in part}.difference(*self.base)
        places = range(len(self.lines))
        [at] = dice.choices(places, [5 if _bare(line) in fresh else 1 for line in self.lines])
        if self.lines[at].startswith("head") and dice.random() < 0.7:
            self.lines[at] += f"  # {word}"
            return at, f"  # {word}", True
        self.lines.insert(at, word)
        return at, word, False

    def keep(self, parts):
        self._decide(self.base, self.own, parts)

    def reject(self, parts):
        self._decide(self.own, self.base, parts)

    def take_back(self):
        side, before = self.decisions.pop()
        for number, part in before.items():
            side[number] = part

    def accepts(self, text):
        """Whether the text is right. Lines that come back may be on either side of a typed one."""
        parts = _parts(text.splitlines())
        return (
            text.endswith("\n")
            and [_own(part) for part in parts] == self.own
            and [*map(_typing, parts)] == [*map(_typing, _parts(self.lines))]
        )

    def _decide(self, side, other, parts):
        self.decisions.append((side, {number: side[number] for number in parts}))
        for number in parts:
            side[number] = other[number]

    def _first_lines(self):
        lines = [self._line() for _ in range(self.dice.randint(0, 3))]
        lines.insert(self.dice.randint(0, len(lines)), f"head_{self._line()}")
        return lines

    def _line(self):
        return f"{''.join(self.dice.choices(string.ascii_uppercase, k=14))} = {next(self._numbers)}"


def _parts(lines):
    parts = [[]]
    for line in lines:
        if line.startswith(FENCE):
            parts.append([])
        else:
            parts[-1].append(line)
    return parts


def _bare(line):
    return COMMENT.sub("", line)


def _own(part):
    return [_bare(line) for line in part if not line.startswith("typed")]


def _typing(part):
    """Each typed line, and each comment with the name that it follows."""
    return sorted((line.split()[0], COMMENT.findall(line)) for line in part if COMMENT.search(line)), [
        line for line in part if line.startswith("typed")
    ]
