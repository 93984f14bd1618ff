"""How events and diffs look, in `run` and in `chat`. Outside text is never markup."""

import os
from typing import Literal

from rich.console import Console
from rich.text import Text

from ghostline_lsp import events
from ghostline_lsp.messages import CallStatus
from ghostline_lsp.terminal.plain import plain
from ghostline_lsp.user import Option

CALL_MARKS: dict[CallStatus, tuple[str, str]] = {
    "ok": ("✓", "green"),
    "error": ("✗", "red"),
    "rejected": ("⊘", "yellow"),
    "cancelled": ("■", "yellow"),
}
STEP_MARKS: dict[events.StepStatus, tuple[str, str]] = {
    "pending": ("○", ""),
    "in_progress": ("●", "bold cyan"),
    "completed": ("✓", "green"),
    "failed": ("✗", "red"),
    "skipped": ("–", "dim"),
}
LEVELS = {"info": "dim", "warning": "yellow", "error": "red"}
ENDINGS: dict[events.RunStatus, str] = {
    "done": "dim",
    "cancelled": "yellow",
    "limit": "yellow",
    "failed": "red",
}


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


def line_of(event: events.Event) -> Text:
    match event:
        case events.Prompt():
            return styled(f"❯ {event.text}", "bold")
        case events.ToolStarted():
            return Text.assemble(("● ", "cyan"), plain(event.title))
        case events.ToolFinished():
            mark, colour = CALL_MARKS[event.status]
            summary = styled(f"  {event.summary}", "dim" if event.status == "ok" else colour)
            return Text.assemble((f"{mark} ", colour), plain(event.title), summary if event.summary else "")
        case events.Steps():
            marked = ((*STEP_MARKS[step.status], step.title) for step in event.steps)
            return Text("\n").join(styled(f"{mark} {title}", style) for mark, style, title in marked)
        case events.Notice():
            return styled(event.text, LEVELS[event.level])
        case events.Retry():
            return styled(event.line, "yellow")
        case events.Done():
            return styled(event.line, ENDINGS[event.status])
    return styled(event.line, "dim")


def coloured_diff(diff: str) -> Text:
    """Without the two lines that name the file."""
    lines = plain(diff).rstrip("\n").split("\n")
    if lines[0].startswith("--- "):
        del lines[:2]
    colours = {"+": "green", "-": "red", "@": "cyan"}
    return Text("\n").join(Text(line, colours.get(line[:1], "")) for line in lines)
