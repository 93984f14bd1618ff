"""Fits each request to one model, looking only at what the history has gained since the last."""

import asyncio
from dataclasses import dataclass, replace

from ghostline_lsp.events import Emit, Notice
from ghostline_lsp.messages import Message, Request, ToolSpec, UserMessage
from ghostline_lsp.providers.base import ModelInfo
from ghostline_lsp.providers.fitting.images import fit_image
from ghostline_lsp.providers.fitting.tools import Offered, offer

MAX_CONVERSATIONS = 32


@dataclass
class _Conversation:
    given: tuple[Message, ...] = ()
    fitted: tuple[Message, ...] = ()
    """The same tuple as `given` until an image has to change."""
    tools: tuple[tuple[ToolSpec, ...], ModelInfo, Offered] | None = None


class Fitter:
    def __init__(self) -> None:
        self._conversations: dict[int, _Conversation] = {}
        self._told: set[tuple[str, str]] = set()

    def offered(self, request: Request, info: ModelInfo) -> Offered:
        state = self._conversation(request)
        if state.tools is None or state.tools[:2] != (request.tools, info):
            state.tools = request.tools, info, offer(request.tools, info)
        return state.tools[2]

    async def fit(self, request: Request, info: ModelInfo, emit: Emit) -> Request:
        state, messages = self._conversation(request), request.messages
        known = len(state.given) if messages[: len(state.given)] == state.given else 0
        earlier, new = (state.fitted if known else ()), messages[known:]
        if any(each.role == "user" and each.images for each in new):
            fitted = earlier + tuple([await self._with_images_fitted(each, request, emit) for each in new])
        else:
            fitted = messages if not known or state.fitted is state.given else earlier + new
        state.given, state.fitted = messages, fitted
        if not info.images and fitted is not messages:
            self.tell(request, f"{info.name} takes no images, so they are left out.", emit)
        return Request(request.system, self.offered(request, info).tools, fitted, request.session_id)

    def tell(self, request: Request, text: str, emit: Emit) -> None:
        """Once a session."""
        if (request.session_id, text) not in self._told:
            self._told.add((request.session_id, text))
            emit(Notice(text, "warning"))

    def _conversation(self, request: Request) -> _Conversation:
        """Known by its first message, since sub-agents share their session's id."""
        key = id(request.messages[0]) if request.messages else 0
        self._conversations[key] = state = self._conversations.pop(key, None) or _Conversation()
        if len(self._conversations) > MAX_CONVERSATIONS:
            del self._conversations[next(iter(self._conversations))]
        return state

    async def _with_images_fitted(self, message: Message, request: Request, emit: Emit) -> Message:
        if not isinstance(message, UserMessage) or not message.images:
            return message
        parts = []
        for part in message.attachments:
            if part.image:
                image, scaled = await asyncio.to_thread(fit_image, part.image)
                part = replace(part, image=image)
                if scaled:
                    self.tell(request, f"Scaled {part.origin or 'an image'} {scaled}, to fit.", emit)
            parts.append(part)
        return replace(message, attachments=tuple(parts))
