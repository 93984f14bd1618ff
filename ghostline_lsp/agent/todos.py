"""The model's to-do list."""

from pydantic import Field

from ghostline_lsp.agent.state import AgentScope
from ghostline_lsp.events import Step, StepStatus
from ghostline_lsp.permissions.intent import Intent, Permit
from ghostline_lsp.tools.base import Arguments, Result, Tool
from ghostline_lsp.tools.scope import Scope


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
        assert isinstance(scope, AgentScope)
        await scope.run.show_steps(steps)
        progress = f"{sum(step.status == 'completed' for step in steps)} of {len(steps)} done"
        return Result(f"{progress}.", progress)
