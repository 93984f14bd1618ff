"""Showing which hooks will run."""

from ghostline_lsp.commands.base import Slash, Typed
from ghostline_lsp.extensions.files import discover
from ghostline_lsp.extensions.hooks.config import HOOKS, with_settings
from ghostline_lsp.extensions.hooks.execute import is_let_out
from ghostline_lsp.permissions.questions import visible


async def _hooks(typed: Typed) -> None:
    await typed.project.reload()
    settings, found = typed.project.settings, await discover(HOOKS, typed.project.workspace)
    lines, problems = [], found.problems
    for listed in with_settings(settings.hooks, found.items):
        problems += listed.problems
        if listed.hooks or listed.unsupported:
            lines.append(f"In {listed.source}: {listed.summary}")
        for hook in listed.hooks:
            calls = f" for `{hook.matcher}`" if hook.matcher else ""
            lines.append(
                f"- {hook.name}{calls}{', outside the sandbox' if is_let_out(hook, settings) else ''}"
            )
    lines += [f"In {file.path}: not run until you approve them with /trust" for file in found.waiting]
    typed.say("\n".join(map(visible, lines)) or "No hook is set up. The setting is hooks.")
    if problems:
        typed.say("\n".join(map(visible, problems)), "warning")


SLASHES = (Slash("hooks", "Show the hooks, and where each comes from", _hooks),)
