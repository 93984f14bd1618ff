"""The scripted tour: fixed words in the model's place. The server, its tools and the tests are real."""

import shutil
from dataclasses import dataclass, field
from typing import Any

FILE = "basket.py"
PROMPT = "A test fails. Find out why, fix it, and run the tests."
TEST_COMMAND = f"{'python3' if shutil.which('python3') else 'python'} -B -m unittest"
MODEL = "scripted-tour"
CONNECT = "To connect a real model, run `ghostline-lsp setup`. Then run this again."

Json = dict[str, Any]


@dataclass(frozen=True)
class Turn:
    text: str
    calls: list[tuple[str, Json]] = field(default_factory=list)


RUN_TESTS = ("run_command", {"command": TEST_COMMAND})
FIXES = [
    {"old": "item.price for item", "new": "item.price * item.quantity for item"},
    {"old": "subtotal(items) > FREE", "new": "subtotal(items) >= FREE"},
]
TURNS = [
    Turn(
        "**This tour is scripted.** There is no model here, so my words are fixed. The reads, the tests and "
        "the edit are real.",
        [RUN_TESTS],
    ),
    Turn("", [("search_code", {"query": "subtotal"}), ("read_file", {"path": FILE})]),
    Turn(
        f"Two faults: `subtotal` ({FILE}:17) ignores the quantity, and `delivery` ({FILE}:22) charges at "
        "exactly the threshold. Type anything in the file meanwhile: your text stays.",
        [("edit_file", {"path": FILE, "edits": FIXES})],
    ),
    Turn("", [RUN_TESTS]),
]


def next_turn(messages: list[Json]) -> Turn:
    """`messages` are those of a Chat Completions request."""
    replies = sum(message["role"] == "assistant" for message in messages)
    if replies < len(TURNS):
        return TURNS[replies]
    if replies > len(TURNS):
        return Turn(f"The scripted tour knows only its one task. {CONNECT}")
    tested = next(message["content"] for message in reversed(messages) if message["role"] == "tool")
    outcome = "The tests pass" if "\nOK" in tested else "The tests do not pass yet"
    return Turn(f"{outcome}. The change is yours to keep or reject.\n\nThat was the script. {CONNECT}")
