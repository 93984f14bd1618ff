"""Everything between the loop and the model: what is said, what goes with it, and making it fit."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from ghostline_lsp.agent.progress import last_mode, mode_change
from ghostline_lsp.agent.state import AgentScope
from ghostline_lsp.context import gather
from ghostline_lsp.context.ask import Ask
from ghostline_lsp.context.compaction import make_room
from ghostline_lsp.context.history import History
from ghostline_lsp.context.repairs import METHODS, repaired, worth_trying
from ghostline_lsp.errors import ContextOverflow, ModelChanged, RunStopped
from ghostline_lsp.events import Notice, Retry
from ghostline_lsp.extensions.hooks.events import PromptBlocked
from ghostline_lsp.messages import (
    AssistantMessage,
    Attachment,
    Mode,
    Request,
    Role,
    ToolSpec,
    UserMessage,
    well_formed,
)
from ghostline_lsp.providers.failures import Refused
from ghostline_lsp.tools.patching import with_one_edit_tool

PREPARATIONS = 4
"""How often one request is prepared anew, after an overflow or a surprise from the model."""
GO_ON = Attachment("instruction", "Your last reply was empty. Go on with the task, or say what you did.")
WITHHELD = Attachment("instruction", "A hook withheld a message from the user. Go on without it.")


@dataclass
class Conversation:
    scope: AgentScope
    history: History
    system: str
    tools: tuple[ToolSpec, ...]
    mode_notes: Mapping[Mode, str]
    role: Role = "main"
    inbox: deque[Ask] = field(default_factory=deque)
    """What the user has said that the model has not yet heard."""
    briefing: tuple[Attachment, ...] = ()
    """What the history must hold. It is told again once a compaction has removed it."""
    notices: list[Attachment] = field(default_factory=list)
    """What Ghostline will tell the model at its next step."""
    turn: gather.Turn = field(default_factory=gather.Turn)
    has_heard: bool = False
    """It has a request to work on, so any further words are steering."""

    async def next_reply(self) -> AssistantMessage:
        reply = await self._fitting_reply()
        if reply.is_empty:
            self.scope.emit(Retry(f"{reply.model} gave an empty reply.", 2, 0))
            self.notices.append(GO_ON)  # The same request would likely get the same reply.
            reply = await self._fitting_reply()
        if reply.is_empty:
            detail = ", with only reasoning" if reply.thinking else ""
            raise RunStopped(
                f"{reply.model} gave an empty reply twice{detail}. "
                "Ask again in other words, or choose another model with /model."
            )
        await (self.history.append_soon if reply.calls else self.history.append)(reply)
        return reply

    async def hear(self) -> None:
        """Move what is in the inbox into the history."""
        model = await self.scope.models.info(self.role)
        system = f"{self.system}\n\n{model.prompt}" if model.prompt else self.system
        await self.history.use(system, with_one_edit_tool(self.tools, self.scope.settings, model), model.name)
        if self.history is self.scope.run.history:
            self.notices += await self.scope.hooks.session_start(self.scope, self.history.messages)
        while self.inbox:
            try:
                await self._add(self.inbox[0])
            except PromptBlocked as blocked:
                await self._withhold(self.inbox.popleft(), blocked)
            else:
                self.inbox.popleft()
                self.has_heard = True

    async def _fitting_reply(self) -> AssistantMessage:
        problem = None
        for _ in range(PREPARATIONS):
            await self._prepare(overflowed=isinstance(problem, ContextOverflow))
            try:
                return await self._accepted_reply(self.history.request(self.scope.session_id))
            except (ContextOverflow, ModelChanged) as error:
                problem = error
        raise RunStopped(f"{problem} Start a new session, or choose another model.")

    async def _accepted_reply(self, request: Request) -> AssistantMessage:
        """A repair is recorded only once the service has taken it, so a wrong guess loses nothing."""
        try:
            return await self._send(request)
        except Refused as refusal:
            for repairs in worth_trying(request.messages, refusal.error.words):
                try:
                    reply = await self._send(
                        replace(request, messages=tuple(repaired(request.messages, repairs)))
                    )
                except Refused:
                    continue
                await self.history.set_aside(repairs)
                losses = "; ".join(METHODS[each].loss for each in repairs)
                told = f"{refusal.cause} To go on, this was set aside: {losses}. The session keeps all of it."
                self.scope.emit(Notice(told, "warning"))
                return reply
            raise

    async def _send(self, request: Request) -> AssistantMessage:
        scope = self.scope
        return await scope.models.respond(request, role=self.role, meter=scope.meter, emit=scope.emit)

    async def _prepare(self, *, overflowed: bool) -> None:
        self.scope.hooks.raise_if_stopped()
        await self.hear()
        self.notices[:0] = [*self._missing_briefing(), *await self._mode_note(remind=False)]
        if notices := (*self.notices, *await gather.for_step(self.scope, self.history, self.turn, self.role)):
            self.notices.clear()
            await self.history.append(UserMessage("", notices))
        await make_room(self.scope, self.history, self.role, force=overflowed)

    async def _withhold(self, ask: Ask, blocked: PromptBlocked) -> None:
        """Left among the waiting prompts, it would reach the model with the next request."""
        await self.history.writer.drop(ask.ticket or 0)
        if not self.has_heard:
            raise blocked
        self.scope.emit(Notice(str(blocked), "warning"))
        self.notices.append(WITHHELD)

    async def _add(self, ask: Ask) -> None:
        if ask.ticket or ask.relayed:  # the user's own words, unlike a sub-agent's task
            added = await self.scope.hooks.prompt_submitted(self.scope, ask.prompt)
            ask = replace(ask, attachments=(*ask.attachments, *added))
        prompt, attachments = await gather.for_ask(self.scope, ask, self.history, self.turn, self.role)
        attachments = (*self._missing_briefing(), *attachments, *await self._mode_note(remind=True))
        await self.history.append(UserMessage(well_formed(prompt), attachments), ticket=ask.ticket)

    def _missing_briefing(self) -> list[Attachment]:
        if not self.briefing:
            return []
        said = [message for message in self.history.messages if isinstance(message, UserMessage)]
        return [part for part in self.briefing if not any(part in message.attachments for message in said)]

    async def _mode_note(self, *, remind: bool) -> list[Attachment]:
        mode = self.scope.mode
        if mode != last_mode(self.history):
            await self.history.append(mode_change(mode))
        elif mode == "agent" or not remind:
            return []
        return [Attachment("mode", self.mode_notes[mode])]
