"""`/retry`: the last prompt once more, without having it twice in the history."""

from ghostline_lsp.agent.progress import last_mode
from ghostline_lsp.agent.system_prompt import CONTINUE
from ghostline_lsp.commands.base import Slash, Typed
from ghostline_lsp.commands.sessions.commands import Goto
from ghostline_lsp.commands.sessions.slashes import ask_about_files
from ghostline_lsp.context.ask import Ask
from ghostline_lsp.context.history import History
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import Done
from ghostline_lsp.items import Draft
from ghostline_lsp.messages import AssistantMessage, UserMessage
from ghostline_lsp.runtime import Project
from ghostline_lsp.store.entries import Node

POINTED_AT = ("editor", "selection", "diagnostics", "image", "piped_input")
"""The attachments that came from the user. The others are gathered again."""


async def _retry(typed: Typed) -> Done | None:
    project, session_id = typed.project, typed.current_session()
    project.refuse_if_running(session_id)
    # Taking a turn puts a prompt that was never sent into the history.
    async with project.scope(session_id) as (_, history):
        branch = (await project.sessions.load(session_id)).branch
    node, prompt, since = _last_prompt(branch)
    replies = [each.entry for each in since if isinstance(each.entry, AssistantMessage)]
    if not replies and _has_result(since):  # The user ran a command, and only typing may do that.
        project.transcripts.tell(Draft(prompt.text))
        return None
    if replies and replies[-1].calls:  # It failed halfway, and what it has done stays.
        return await (await project.ask(Ask(CONTINUE, mode=last_mode(history)), session_id)).wait()
    if (undo := await ask_about_files(typed, [node])) is None:
        return None
    ask = _as_first_asked(project, session_id, prompt, history)
    before = None if node.parent_id is None else str(node.parent_id)
    undone = (await Goto(session_id=session_id, message_id=before, undo=undo).run(project))["undone"]
    await project.transcripts.show(session_id)
    if undone:
        typed.say("\n".join(undone))
    return await (await project.ask(ask, session_id)).wait()


def _last_prompt(branch: list[Node]) -> tuple[Node, UserMessage, list[Node]]:
    """Its node, itself, and what followed it."""
    for at, node in reversed(list(enumerate(branch))):
        if isinstance(node.entry, UserMessage) and node.entry.text:
            return node, node.entry, branch[at + 1 :]
    raise GhostlineError("This session has no prompt to send again.")


def _has_result(nodes: list[Node]) -> bool:
    told = (node.entry for node in nodes if isinstance(node.entry, UserMessage))
    return any(part.source == "result" for message in told for part in message.attachments)


def _as_first_asked(project: Project, session_id: str, prompt: UserMessage, history: History) -> Ask:
    if (ask := project.last_ask(session_id)) and ask.prompt == prompt.text:
        return ask
    kept = tuple(part for part in prompt.attachments if part.source in POINTED_AT)
    return Ask(prompt.text, attachments=kept, mode=last_mode(history))


SLASHES = (Slash("retry", "Send the last prompt again, or go on from where its run failed", _retry),)
