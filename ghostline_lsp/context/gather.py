"""Gathers what goes with a request, and with each step of a run, within a budget."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass, field, replace

from ghostline_lsp.context.ask import Ask
from ghostline_lsp.context.base import Query, Source
from ghostline_lsp.context.history import History
from ghostline_lsp.context.scope import ContextScope
from ghostline_lsp.context.sources import skills
from ghostline_lsp.context.sources.attached import attached
from ghostline_lsp.context.sources.editor_state import EditorState, new_diagnostics
from ghostline_lsp.context.sources.environment import Environment
from ghostline_lsp.context.sources.extensions import extra_sources
from ghostline_lsp.context.sources.instructions import Instructions
from ghostline_lsp.context.sources.mentions import Files, Symbols, mentions_in
from ghostline_lsp.context.sources.slashes import expanded
from ghostline_lsp.context.sources.uncommitted import Uncommitted
from ghostline_lsp.context.tokens import attachment_tokens, fit
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import Notice
from ghostline_lsp.messages import Attachment, Role, UserMessage
from ghostline_lsp.providers.base import ModelInfo

log = logging.getLogger(__name__)

SOURCE_SECONDS = 20.0
LEAST_TOKENS = 200


@dataclass
class Turn:
    """What is kept from a request for the steps that follow it."""

    instructions: Instructions = field(default_factory=Instructions)
    without_files: Ask | None = None
    """The request, until a model without tools has been given the files for it."""


async def for_ask(
    scope: ContextScope, ask: Ask, history: History, turn: Turn, role: Role
) -> tuple[str, tuple[Attachment, ...]]:
    """The prompt, with a user's `/name` expanded, and what goes with it."""
    ask, written = await expanded(scope, ask, by_user=role == "main")
    model = await scope.models.info(role)
    turn.instructions, turn.without_files = Instructions(), ask
    names = mentions_in(written)
    sources = [*_optional_sources(scope, names), *await extra_sources(scope)]

    budget = _budget(scope, history, model)
    given = await attached(Query(scope, ask, budget * 2 // 3))
    editor = Query(scope, ask, budget // 2 if names or given else budget)
    environment = Environment(history.messages).gather(editor)
    found = await _guarded(scope, "The environment", environment, timed=False)
    found += await _guarded(scope, "The editor's state", EditorState(history.messages).gather(editor))
    found += await _mentioned(Query(scope, ask, budget - attachment_tokens(found)), names, sources)
    room = min(budget - attachment_tokens(found), scope.settings.retrieval_tokens)
    found += await _gathered(Query(scope, ask, room), sources, history)

    files = [*filter(None, [ask.path]), *scope.seen.paths]
    instructions = await turn.instructions.for_files(scope, files, history.messages, model.context_tokens)
    offers = await skills.new_offers(scope, history.request(scope.session_id), model.context_tokens)
    return ask.prompt, (*instructions, *offers, *dict.fromkeys([*found, *given]))


async def for_step(scope: ContextScope, history: History, turn: Turn, role: Role) -> tuple[Attachment, ...]:
    """What the model must hear before its next reply. Mostly nothing."""
    model = await scope.models.info(role)
    diagnostics = await new_diagnostics(scope)  # First, since the user may type while it waits.
    found = [Attachment("changes", changes)] if (changes := await scope.seen.changes()) else []
    found += diagnostics
    if role == "main" and (remarks := scope.feedback.take(scope.session_id)):
        found.append(Attachment("review", remarks))
    if not model.tools and turn.without_files:
        ask, turn.without_files = turn.without_files, None
        found += await _relevant_files(Query(scope, ask, _budget(scope, history, model)), history)
    found += await turn.instructions.for_files(
        scope, scope.seen.paths, history.messages, model.context_tokens
    )
    return tuple(found)


def _budget(scope: ContextScope, history: History, model: ModelInfo) -> int:
    room = history.measure(model).free // 2
    return max(min(scope.settings.attachment_tokens, room), LEAST_TOKENS)


def _optional_sources(scope: ContextScope, mentions: list[str]) -> list[Source]:
    sources: list[Source] = []
    if scope.settings.memory:
        from ghostline_lsp.context.sources.memory import Recall

        sources.append(Recall())
    if scope.settings.uses_index or "map" in mentions:
        from ghostline_lsp.context.retrieval.sources import Retrieval

        sources.append(Retrieval())
    return sources


async def _mentioned(query: Query, names: list[str], others: Sequence[Source]) -> list[Attachment]:
    """Each name gets an even share of the room that the earlier ones left."""
    sources = [EditorState(), Uncommitted(), *others, Files(), Symbols()]
    found: list[Attachment] = []
    for position, name in enumerate(names):
        share = (query.tokens - attachment_tokens(found)) // (len(names) - position)
        resolving = _resolve(replace(query, tokens=share), name, sources)
        # Not timed, as a page or a search may wait for the user's approval.
        found += await _guarded(query.scope, f"@{name}", resolving, timed=False)
    return found


async def _resolve(query: Query, name: str, sources: Sequence[Source]) -> list[Attachment]:
    for source in sources:
        if parts := await source.mention(query, name):
            if fitted := fit(parts, query.tokens):
                return fitted
            raise GhostlineError("There is no room for it. Mention less, or raise attachmentTokens.")
    # A bare word may as well be a decorator or a person.
    if re.search(r"[/.:]", name):
        raise GhostlineError("No file, folder or symbol has that name.")
    return []


async def _gathered(query: Query, sources: Sequence[Source], history: History) -> list[Attachment]:
    """What the sources offer unasked and the conversation does not hold yet. The user is told of it."""
    scope = query.scope
    offers = await asyncio.gather(
        *(_guarded(scope, type(source).__name__, source.gather(query)) for source in sources)
    )
    if not any(offers):
        return []
    held = {
        part
        for message in history.messages
        if isinstance(message, UserMessage)
        for part in message.attachments
    }
    fresh = [new for offer in offers if (new := [part for part in offer if part not in held])]
    found: list[Attachment] = []
    for position, offer in enumerate(fresh):
        found += fit(offer, (query.tokens - attachment_tokens(found)) // (len(fresh) - position))
    _tell(scope, found)
    return found


async def _relevant_files(query: Query, history: History) -> list[Attachment]:
    from ghostline_lsp.context.retrieval.sources import relevant_files

    request = history.messages[-1]
    shown = request.attachments if isinstance(request, UserMessage) else ()
    found = await _guarded(query.scope, "The search for relevant files", relevant_files(query, shown))
    _tell(query.scope, [part for part in found if part.origin])
    return found


def _tell(scope: ContextScope, found: Sequence[Attachment]) -> None:
    if recalled := [part.text for part in found if part.source == "memory"]:
        scope.emit(Notice("\n".join(["Recalled:", *recalled])))
    if origins := [part.origin or part.source for part in found if part.source != "memory"]:
        scope.emit(Notice(f"Added as context: {'; '.join(origins)}"))


async def _guarded(
    scope: ContextScope, what: str, work: Awaitable[Sequence[Attachment]], *, timed: bool = True
) -> list[Attachment]:
    try:
        async with asyncio.timeout(SOURCE_SECONDS if timed else None):
            return list(await work)
    except TimeoutError:
        problem = f"It took over {SOURCE_SECONDS:.0f} seconds."
    except (GhostlineError, OSError) as error:
        problem = str(error)
    except Exception as error:  # a source may be another package's
        log.exception("A context source failed")
        problem = f"It failed with {error!r}; the log has the details."
    scope.emit(Notice(f"{what} was left out. {problem}", "warning"))
    return []
