"""Pending hunks from a chat. The commands that take a file or a cursor are the server's."""

from itertools import groupby

from ghostline_lsp.changes.pending.decisions import Outcome
from ghostline_lsp.changes.pending.inline import Choice
from ghostline_lsp.commands.base import Slash, Typed
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.wording import counted

WHOLE_FILES = {
    "deleted": "deleted by a command",
    "binary": "changed by a command",
    "moved": "moved by a command",
}


async def _list(typed: Typed) -> None:
    project, lines = typed.project, []
    for path, group in groupby(await project.inline.hunks(), lambda hunk: hunk.path):
        first, *others = group
        what = WHOLE_FILES.get(first.kind) or counted(1 + len(others), "hunk")
        lines.append(f"{project.workspace.label(path)}:{first.start + 1}  {what}")
    lines += [
        f"{project.workspace.label(path)}  closed unsaved: /recover" for path in project.inline.pending.lost
    ]
    typed.say("\n".join(lines) or "No hunk is pending.")


async def _keep(typed: Typed) -> None:
    path = typed.project.workspace.resolve(typed.argument) if typed.argument else None
    _tell(typed, await typed.project.inline.keep(typed.project.settings, Choice(path)))


async def _reject(typed: Typed) -> None:
    _tell(typed, await typed.project.inline.reject(typed.project.settings, Choice(), typed.argument))


async def _recover(typed: Typed) -> None:
    inline = typed.project.inline
    if typed.argument not in ("", "discard"):
        raise GhostlineError("Use /recover, or /recover discard.")
    async with inline.decisions.turn:
        await inline.hunks()
        if not inline.pending.lost:
            typed.say("No buffer was closed with unsaved hunks.")
        elif typed.argument:
            await inline.decisions.discard_lost()
            typed.say("Discarded the hunks that were closed unsaved.")
        else:
            _tell(typed, await inline.decisions.recover())


def _tell(typed: Typed, outcome: Outcome) -> None:
    typed.say("\n".join([outcome.text, *outcome.problems]), "warning" if outcome.problems else "info")


SLASHES = (
    Slash("hunks", "List the files with pending hunks", _list),
    Slash("keep", "Keep every pending hunk, or those of the file named", _keep),
    Slash("reject", "Reject every pending hunk; words after it tell the model why", _reject),
    Slash("recover", "Bring back hunks that were closed unsaved; `/recover discard` forgets them", _recover),
)
