"""Runs a test at a `Desk`, once for each kind of editor."""

import asyncio
import inspect

import pytest

from tests.simulation.clock import InlineDatabase, VirtualLoop
from tests.simulation.desk import Desk

TERMINAL = None


def at_desk(*editors):
    def decorate(test):
        async def play(project, habits, arguments):
            desk = Desk(project, InlineDatabase(project.parent / "store" / "journal.db"), habits)
            try:
                await test(desk, **arguments)
            finally:
                await desk.workspace.aclose()
                await desk.workspace.database.aclose()

        def run(project, habits, **arguments):
            with asyncio.Runner(loop_factory=VirtualLoop) as runner:
                runner.run(play(project, habits, arguments))

        names = ["project", "habits", *list(inspect.signature(test).parameters)[1:]]
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        run.__signature__ = inspect.Signature([inspect.Parameter(name, kind) for name in names])
        ids = [f"{each.name}{'+plugin' * each.plugin}" if each else "terminal" for each in editors]
        return pytest.mark.parametrize("habits", editors, ids=ids)(run)

    return decorate
