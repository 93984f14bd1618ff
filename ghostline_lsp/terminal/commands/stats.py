"""`ghostline-lsp stats`."""

import json
import time
from argparse import Namespace
from collections.abc import Sequence

from rich.cells import cell_len

from ghostline_lsp.events import to_json
from ghostline_lsp.messages import well_formed
from ghostline_lsp.store.statistics import ModelTotals, ToolTotals, totals
from ghostline_lsp.terminal.opening import chosen_session, open_project
from ghostline_lsp.terminal.styles import console, styled
from ghostline_lsp.wording import one_line

SHARED_COLUMNS = ("Calls", "Failed", "Mean time")


async def main(arguments: Namespace) -> int:
    async with open_project(arguments) as project:
        here = None if arguments.all or arguments.session else well_formed(str(project.workspace.root))
        models, tools = await totals(
            project.database,
            since=time.time() - arguments.days * 86_400 if arguments.days else 0,
            workspace=here,
            session_id=arguments.session and await chosen_session(project, arguments.session),
        )
    if arguments.json:
        print(json.dumps({"models": to_json(models), "tools": to_json(tools)}))
    elif not models and not tools:
        print("Nothing is on record" + (" for this folder. --all counts every folder." if here else "."))
    else:
        _table(("Model", *SHARED_COLUMNS, "In", "Cached", "Out", "Cost"), [_model(each) for each in models])
        print()
        _table(("Tool", *SHARED_COLUMNS, "Rejected"), [_tool(each) for each in tools])
    return 0


def _model(model: ModelTotals) -> Sequence[str]:
    cached = f"{model.cached_tokens / (model.input_tokens or 1):.0%}"
    cost = "unknown" if model.cost is None else f"${model.cost:,.4f}"
    return model.model, *_shared(model), f"{model.input_tokens:,}", cached, f"{model.output_tokens:,}", cost


def _tool(tool: ToolTotals) -> Sequence[str]:
    return one_line(tool.tool, 60), *_shared(tool), f"{tool.rejected:,}"


def _shared(row: ModelTotals | ToolTotals) -> Sequence[str]:
    mean = row.seconds / row.calls
    took = f"{mean:.1f} s" if mean >= 1 else f"{mean * 1000:.0f} ms"
    return f"{row.calls:,}", f"{row.failed / row.calls:.0%}", took


def _table(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Not rich's, which cuts figures short to fit a narrow terminal or a pipe."""
    screen = console()
    widths = [max(map(cell_len, column)) for column in zip(heads, *rows, strict=True)]
    for name, *figures in (heads, *rows):
        aligned = (figure.rjust(width) for figure, width in zip(figures, widths[1:], strict=True))
        line = "  ".join([name + " " * (widths[0] - cell_len(name)), *aligned])
        screen.print(styled(line, "bold" if name is heads[0] else ""))
