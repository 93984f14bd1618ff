"""The live list of steps: the model's own to-dos, or a plan's progress."""

from collections.abc import Iterable
from dataclasses import asdict

from pydantic import Field

from ghostline_lsp.context.history import History
from ghostline_lsp.events import Step, Steps, StepStatus
from ghostline_lsp.safety.intent import Intent, Permit
from ghostline_lsp.tools.base import Arguments, Result, Tool
from ghostline_lsp.tools.scope import Scope


class Board:
    """Shows steps to the user, and keeps them with the session."""

    def __init__(self, scope: Scope, history: History) -> None:
        self._scope, self._history = scope, history

    async def show(self, steps: Iterable[Step]) -> None:
        event = Steps(tuple(steps))
        self._scope.emit(event)
        await self._history.note("steps", [asdict(step) for step in event.steps])


class Todo(Arguments):
    title: str
    status: StepStatus = "pending"


class SetTodos(Tool):
    """Show the user your whole to-do list. For tasks of three steps or more; update it as you go."""

    tool_name = "set_todos"
    effect = "read"

    todos: list[Todo] = Field(max_length=50)

    def intent(self) -> Intent:
        return Intent("Update the to-do list")

    async def run(self, scope: Scope, permit: Permit) -> Result:
        steps = [Step(str(number), todo.title, todo.status) for number, todo in enumerate(self.todos, 1)]
        await scope.run.keep(Board).show(steps)
        progress = f"{sum(step.status == 'completed' for step in steps)} of {len(steps)} done"
        return Result(f"{progress}.", progress)
