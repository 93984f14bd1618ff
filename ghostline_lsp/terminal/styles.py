"""How items and diffs look, in `run` and in `chat`. Outside text is never markup."""

import os
from typing import Literal

from rich.console import Console
from rich.text import Text

from ghostline_lsp.events import StepStatus
from ghostline_lsp.items import CallItem, Item, NoticeItem, PromptItem, StepsItem, SummaryItem
from ghostline_lsp.terminal.plain import plain
from ghostline_lsp.user import Option

CALL_MARKS: dict[str, tuple[str, str]] = {
    "running": ("●", "cyan"),
    "ok": ("✓", "green"),
    "error": ("✗", "red"),
    "rejected": ("⊘", "yellow"),
    "cancelled": ("■", "yellow"),
}
STEP_MARKS: dict[StepStatus, tuple[str, str]] = {
    "pending": ("○", ""),
    "in_progress": ("●", "bold cyan"),
    "completed": ("✓", "green"),
    "failed": ("✗", "red"),
    "skipped": ("–", "dim"),
}
LEVELS = {"info": "dim", "warning": "yellow", "error": "red"}


def console(*, stderr: bool = False) -> Console:
    """It honours NO_COLOR, and leaves wrapping to the terminal so that copied lines stay whole."""
    colours: Literal["auto"] | None = None if os.environ.get("NO_COLOR") else "auto"
    return Console(
        stderr=stderr, color_system=colours, markup=False, emoji=False, highlight=False, soft_wrap=True
    )


def styled(text: str, style: str = "") -> Text:
    return Text(plain(text), style)


def key_of(option: Option) -> str:
    """A terminal's users expect `y` and `n`."""
    return {"allow": "y", "reject": "n"}.get(option.kind, option.key)


def line_of(item: Item) -> Text:
    match item:
        case PromptItem():
            return styled(f"❯ {item.text}", "bold") + Text(f"  ({item.mode})" * (item.mode != "agent"), "dim")
        case CallItem():
            mark, colour = CALL_MARKS[item.status]
            notes = "".join(f"  {note}" for note in (item.outcome, "undone" * item.undone) if note)
            outcome = styled(notes, "dim" if item.status == "ok" else colour)
            return Text.assemble((f"{mark} ", colour), plain(item.title), outcome)
        case StepsItem():
            marked = ((*STEP_MARKS[step.status], step.title) for step in item.steps)
            return Text("\n").join(styled(f"{mark} {title}", style) for mark, style, title in marked)
        case NoticeItem() | SummaryItem():
            return styled(item.line, LEVELS[item.level])
    return styled(item.line, "dim")


def coloured_diff(diff: str) -> Text:
    """Without the two lines that name the file."""
    lines = plain(diff).rstrip("\n").split("\n")
    if lines[0].startswith("--- "):
        del lines[:2]
    return _coloured(lines)


def document(name: str, text: str) -> Text:
    return (
        _coloured(plain(text).rstrip("\n").split("\n"))
        if name.endswith(".diff")
        else styled(text.rstrip("\n"))
    )


def _coloured(diff: list[str]) -> Text:
    colours = {"+": "green", "-": "red", "@": "cyan"}
    return Text("\n").join(Text(line, colours.get(line[:1], "")) for line in diff)
