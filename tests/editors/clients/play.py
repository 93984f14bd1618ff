"""Plays one seeded round after another, and counts."""

from collections import Counter
from dataclasses import dataclass, field

from tests.editors.clients.review_rounds import ReviewRound
from tests.editors.clients.rounds import Round, Wrong


@dataclass
class Score:
    seed: int = 0
    """Of the next round."""
    tally: Counter = field(default_factory=Counter)
    wrong: list[str] = field(default_factory=list)
    """An account of each wrong round."""


def play_round(client, score):
    """A time-out is raised, and leaves the score as it was."""
    current = (ReviewRound if score.seed % 3 == 2 else Round)(client, score.seed)
    try:
        current.play()
    except Wrong as failure:
        score.wrong.append(str(failure))
    score.tally.update(current.tally, rounds=1)
    score.seed += 1
