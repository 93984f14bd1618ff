"""`/cost`: what the session and the project have used."""

import time

from ghostline_lsp.commands.base import Slash, Typed
from ghostline_lsp.messages import well_formed
from ghostline_lsp.store.statistics import ModelTotals, totals
from ghostline_lsp.wording import counted

DAY_SECONDS = 86_400


async def _cost(typed: Typed) -> None:
    database, root = typed.project.database, well_formed(str(typed.project.workspace.root))
    session: list[ModelTotals] = []
    if typed.session_id:
        session, _ = await totals(database, since=0, workspace=None, session_id=typed.session_id)
    day, _ = await totals(database, since=time.time() - DAY_SECONDS, workspace=root, session_id=None)
    lines = [f"This chat: {_sum(session)}"]
    lines += [f"  {each.model}: {_sum([each])}" for each in session if len(session) > 1]
    typed.say("\n".join([*lines, f"This project, in the last 24 hours: {_sum(day)}"]))


def _sum(models: list[ModelTotals]) -> str:
    if not models:
        return "no model call yet"
    costs = [each.cost for each in models if each.cost is not None]
    unknown = ", ".join(each.model for each in models if each.cost is None)
    cost = f"${sum(costs):,.4f}" if costs else ""
    if unknown:
        cost = f"{cost} without {unknown}, whose price is unknown" if costs else "price unknown"
    sent, cached = sum(each.input_tokens for each in models), sum(each.cached_tokens for each in models)
    return " · ".join(
        [
            cost,
            counted(sum(each.calls for each in models), "call"),
            f"{sent:,} tokens in" + (f" ({cached:,} cached)" if cached else ""),
            f"{sum(each.output_tokens for each in models):,} out",
        ]
    )


SLASHES = (Slash("cost", "Show the tokens and the cost of this chat", _cost),)
