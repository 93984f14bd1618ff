"""How full the window is: an estimate, corrected by what the service reports."""

from ghostline_lsp.context.clearing import is_cleared
from ghostline_lsp.context.summary import is_summary
from ghostline_lsp.context.tokens import message_tokens, text_tokens, tool_tokens
from ghostline_lsp.messages import AssistantMessage, Message, Request
from ghostline_lsp.providers.base import ModelInfo
from ghostline_lsp.providers.text_protocol.tools import as_text

LEAST_RATIO, MOST_RATIO = 0.6, 1.5


class Gauge:
    """Counts each message once. Its figures are all in the estimate's own tokens."""

    def __init__(self) -> None:
        self.limit = 0
        """The window, less what is kept for the reply."""
        self.fixed = 0
        """The system prompt and the tools."""
        self.floor = 0
        """Those and the first message, which a compaction would only put back."""
        self._basis: tuple[list[Message], bool] | None = None
        self._counted = 0
        self._estimate = 0
        self._ratio = 1.0
        """The service's tokens to one estimated token."""
        self._unexplained = 0
        """What the last report held beyond that ratio, such as hidden reasoning."""

    @property
    def used(self) -> int:
        return self._estimate + self._unexplained

    @property
    def free(self) -> int:
        """The room that messages have, in all."""
        return self.limit - self.fixed

    def update(self, opening: Request, messages: list[Message], model: ModelInfo) -> None:
        """`opening` has the system prompt and the tools. A new list of messages is counted from the start."""
        reports_hold = True
        if self._basis is None or self._basis[0] is not messages or self._basis[1] != model.tools:
            self._estimate = self.floor = self.fixed = _opening_tokens(
                opening if model.tools else as_text(opening)
            )
            self._basis, self._counted, self._unexplained = (messages, model.tools), 0, 0
            # Replies that were kept through a compaction report on a longer request.
            reports_hold = not (messages and is_summary(messages[0])) and not any(map(is_cleared, messages))
        for message in messages[self._counted :]:
            if reports_hold and isinstance(message, AssistantMessage):
                self._correct(message.usage.input_tokens)
            self._estimate += message_tokens(message)
            self._counted += 1
            if self._counted == 1:
                self.floor = self._estimate
        reserve = min(model.output_tokens, model.context_tokens // 4)
        self.limit = int((model.context_tokens - reserve) / self._ratio)

    def _correct(self, reported: int) -> None:
        # Some services report nothing, or only the part that they had not cached.
        if reported >= self._estimate * LEAST_RATIO:
            self._ratio = min(reported / self._estimate, MOST_RATIO)
            self._unexplained = round(reported / self._ratio) - self._estimate


def _opening_tokens(request: Request) -> int:
    return text_tokens(request.system) + tool_tokens(request.tools)
