"""The one retry loop. It ends before any tool runs, so no tool can run twice."""

import asyncio
import random
import time
from dataclasses import dataclass, replace

from ghostline_lsp.errors import ContextOverflow, ModelChanged
from ghostline_lsp.events import Emit, Notice, Retry
from ghostline_lsp.messages import AssistantMessage, Purpose, Request, ToolSpec, Usage
from ghostline_lsp.providers.base import ModelInfo, Provider
from ghostline_lsp.providers.failures import Refused, ServiceError, describe, explain
from ghostline_lsp.providers.meter import Meter, Pace
from ghostline_lsp.providers.model import Model
from ghostline_lsp.providers.quirks import after_a_cut, guesses, learn, wants_responses
from ghostline_lsp.settings import Settings

FIRST_WAIT = 0.5
RATE_FACTOR = 8
"""Quotas are by the minute, so the four usual waits for one add up to that: 4, 8, 16 and 32 seconds."""
MAX_WAIT = 60.0
MAX_RECONNECTS = 2
"""A server that is not there at all seldom appears within seconds."""


@dataclass
class Call:
    """One request, to be answered by whichever model can."""

    request: Request
    role: Purpose
    meter: Meter
    emit: Emit
    settings: Settings
    pace: Pace

    async def answer(self, model: Model) -> AssistantMessage:
        try:
            return await self._persist(model)
        except Refused as refusal:
            for guess in guesses(model.info, refusal.error, self._tools_sent(model, model.info)):
                try:
                    reply = await self._attempt(model, guess)
                except ServiceError:
                    continue
                self._adopt(model, replace(model.info, simplified=guess.simplified, left_out=guess.left_out))
                return reply
            raise

    async def _persist(self, model: Model) -> AssistantMessage:
        """Sends the request again for as long as a failure may pass, or teaches something."""
        retries, may_renew_key = 0, True
        while True:
            info, provider, wire = model.info, model.provider, model.endpoint.wire
            try:
                return await self._attempt(model, info)
            except ServiceError as failure:
                error, reason = failure, describe(failure, model.endpoint)
            if error.kind == "overflow" or (error.kind == "size" and not self._has_images(info)):
                raise ContextOverflow(reason)
            if error.kind == "key" and may_renew_key and await self._renew_key(model, provider):
                may_renew_key = False
            elif wire == "chat" and wants_responses(error):
                await model.switch_to_responses()
                self.emit(Notice(f'{info.name} needs the Responses API. Set `api` to "responses" for it.'))
            elif learnt := learn(info, error, self._tools_sent(model, info)):
                if model.info is info:  # Otherwise a look-up or another run has just taught more: try that.
                    self._adopt(model, learnt)
            elif retries < self._allowed_retries(error):
                seconds = _wait(error, retries)
                retries += 1
                self.emit(Retry(reason, retries + 1, seconds))
                await asyncio.sleep(seconds)
            else:
                raise explain(error, model.endpoint, info.model)

    async def _attempt(self, model: Model, info: ModelInfo) -> AssistantMessage:
        await self.pace.wait(self.settings.requests_per_minute, self.emit)
        name, started = info.name, time.monotonic()
        try:
            reply = await model.attempt(self.request, info, self.emit)
        except ServiceError:
            await self.meter.record(name, self.role, Usage(), time.monotonic() - started, failed=True)
            raise
        spent = await self.meter.record(
            name, self.role, reply.usage, time.monotonic() - started, failed=False
        )
        self.emit(spent)
        if reply.stop == "length" and not model.is_local:
            model.info = after_a_cut(model.info, reply.usage.input_tokens, reply.usage.output_tokens)
        if (
            self.settings.budget_dollars
            and reply.usage.cost is None
            and spent.round == 1
            and not model.is_local
        ):
            unpriced = f"{name} has no known price, so `budgetDollars` cannot limit it. Set `price`."
            self.emit(Notice(unpriced, "warning"))
        return reply

    @staticmethod
    async def _renew_key(model: Model, refused: Provider) -> bool:
        profile = model.endpoint.profile
        return bool(profile.api_key_command or profile.api_key_keyring) and await model.renew_key(refused)

    def _allowed_retries(self, error: ServiceError) -> int:
        if error.kind in ("unreachable", "proxy"):
            return min(self.settings.max_retries, MAX_RECONNECTS)
        return self.settings.max_retries if error.kind in ("passing", "rate") else 0

    def _tools_sent(self, model: Model, info: ModelInfo) -> tuple[ToolSpec, ...]:
        return model.fitter.offered(self.request, info).tools if info.tools else ()

    def _has_images(self, info: ModelInfo) -> bool:
        return info.images and any(each.role == "user" and each.images for each in self.request.messages)

    def _adopt(self, model: Model, learnt: ModelInfo) -> None:
        """From now on the model is taken to be so. The user is told what that costs them."""
        before, profile, name = model.info, model.endpoint.profile, learnt.name
        model.info, quirks = learnt, learnt.quirks - before.quirks
        lost = {
            "`temperature`": profile.temperature is not None and "no_temperature" in quirks,
            "`reasoningEffort`": profile.reasoning_effort and "no_effort" in quirks,
        }
        for setting in filter(lost.get, lost):
            self.emit(Notice(f"{name} refused {setting}, so it is left out.", "warning"))
        if profile.output_tokens and learnt.output_limit != before.output_limit:
            self.emit(Notice(f"{name} refused `outputTokens`, so {learnt.output_limit} is sent.", "warning"))
        if simplified := ", ".join(sorted(learnt.simplified - before.simplified)):
            self.emit(Notice(f"{name} refused a tool's schema, so these are simplified: {simplified}."))
        if before.tools and not learnt.tools:
            self.emit(Notice(f"{name} cannot call tools, so it will write its edits as text."))
            raise ModelChanged(f"{name} cannot call tools.")


def _wait(error: ServiceError, retries: int) -> float:
    first = FIRST_WAIT * (RATE_FACTOR if error.kind == "rate" else 1)
    backoff = first * 2.0 ** min(retries, 10) * random.uniform(1, 1.25)
    return min(backoff if error.retry_after is None else error.retry_after, MAX_WAIT)
