"""What a run spends, and how much it may."""

import asyncio
import time
from collections import deque

from ghostline_lsp.errors import LimitReached
from ghostline_lsp.events import Activity, Emit, Spent
from ghostline_lsp.messages import Purpose, Usage
from ghostline_lsp.settings import Settings
from ghostline_lsp.store.database import Database
from ghostline_lsp.store.usage import record_model_call, session_usage


class Meter:
    """One for each run, shared with its sub-agents."""

    def __init__(self, database: Database, settings: Settings, session_id: str, run_id: str) -> None:
        self.usage = Usage()
        self.rounds = 0
        self._database = database
        self._settings = settings
        self._session_id = session_id
        self._run_id = run_id
        self._earlier: Usage | None = None
        self._loading = asyncio.Lock()

    def check(self) -> None:
        """Raises `LimitReached` once a budget is used up."""
        tokens, cost = self.usage.input_tokens + self.usage.output_tokens, self.usage.cost or 0
        if (limit := self._settings.budget_tokens) and tokens >= limit:
            raise LimitReached(f"The run has used {tokens:,} tokens, and `budgetTokens` is {limit:,}.")
        if (dollars := self._settings.budget_dollars) and cost >= dollars:
            raise LimitReached(f"The run has cost ${cost:.4f}, and `budgetDollars` is {dollars:g}.")

    async def record(self, model: str, role: Purpose, usage: Usage, seconds: float, *, failed: bool) -> Spent:
        async with self._loading:
            self._earlier = earlier = self._earlier or await session_usage(self._database, self._session_id)
        self.usage += usage
        self.rounds += not failed
        record_model_call(
            self._database,
            session_id=self._session_id,
            run_id=self._run_id,
            model=model,
            role=role,
            usage=usage,
            seconds=seconds,
            failed=failed,
        )
        return Spent(model, usage, self.usage, earlier + self.usage, self.rounds, seconds)


class Pace:
    """Holds the whole process to `requestsPerMinute`."""

    def __init__(self, period: float = 60) -> None:
        self._period = period
        self._sent: deque[float] = deque()

    async def wait(self, limit: int | None, emit: Emit) -> None:
        while limit:
            now = time.monotonic()
            while self._sent and self._sent[0] <= now - self._period:
                self._sent.popleft()
            if len(self._sent) < limit:
                self._sent.append(now)
                return
            seconds = self._sent[-limit] + self._period - now
            emit(Activity(f"Waiting {seconds:.0f} s, because `requestsPerMinute` is {limit}"))
            await asyncio.sleep(seconds)
