"""Starting and stopping runs."""

from dataclasses import replace
from typing import cast, get_args

from ghostline_lsp.agent.progress import last_mode
from ghostline_lsp.agent.system_prompt import CONTINUE
from ghostline_lsp.commands.base import Command, Slash, Typed
from ghostline_lsp.context.ask import Ask
from ghostline_lsp.events import Done
from ghostline_lsp.messages import Mode, Strategy
from ghostline_lsp.runtime import Project


class Cancel(Command):
    """Stop a session's run, or every run. Returns null once it has stopped."""

    command_name = "cancel"
    session_id: str | None = None

    async def run(self, project: Project) -> None:
        await project.cancel(self.session_id)


async def _stop(typed: Typed) -> None:
    await typed.project.cancel(typed.session_id)


async def _continue(typed: Typed) -> Done:
    project = typed.project
    project.refuse_if_running(typed.current_session())
    async with project.scope(typed.current_session()) as (_, history):
        mode = last_mode(history)
    return await (await project.ask(Ask(CONTINUE, mode=mode), typed.session_id)).wait()


async def _queue(typed: Typed) -> Done:
    ask = replace(
        typed.ask, prompt=typed.argument or await typed.request("What should wait for this run's end?")
    )
    return await (await typed.project.ask(ask, typed.session_id, queue=True)).wait()


async def _mode(typed: Typed) -> None:
    if mode := await typed.pick(f"Mode (now {typed.project.settings.mode})", list(get_args(Mode))):
        await typed.set(mode=mode)
        typed.say(f"Mode: {mode}.")


async def _strategy(typed: Typed) -> Done | None:
    project, names = typed.project, get_args(Strategy)
    choice = await typed.pick(f"Strategy (now {project.settings.strategy})", list(names))
    match (choice or "").split(maxsplit=1):
        case [name, prompt] if name in names:
            ask = replace(typed.ask, prompt=prompt, strategy=cast(Strategy, name))
            return await (await project.ask(ask, typed.session_id, queue=True)).wait()
        case [name, *_]:
            await typed.set(strategy=name)
            typed.say(f"Strategy: {name}.")
    return None


COMMANDS = (Cancel,)
SLASHES = (
    Slash("stop", "Stop the run", _stop),
    Slash("continue", "Go on after a limit or a stop", _continue),
    Slash("queue", "Send a message when the run ends", _queue),
    Slash("mode", "Choose agent, ask, plan or edit", _mode),
    Slash(
        "strategy", "Choose how tasks are worked on; with a prompt after the name, just that one", _strategy
    ),
)
