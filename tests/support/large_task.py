"""A plan of one step that a sub-agent carries out, for each client to show and to resume."""

from tests.support.model import calls, says

PLAN = (
    "```plan\nGoal: Take stock\nComplexity: simple\nSuccess:\n- it is known\nSteps:\n1. Count the files\n```"
)
PROMPT = "/strategy parallel Inventory"
QUESTION = "Run this plan of 1 step?"
STEP, HEADING, INNER_CALL = "Count the files", "Step 1: Count the files", "List ."
ENDING = "Every step of the plan is completed."


def script(model):
    model.script(says(PLAN), calls("list_directory", path="."), says("There are few."))


def is_indented(screen):
    """Whether the sub-agent's call is drawn further right than its heading."""
    heading, call = (
        next((line.index(text) for line in screen.splitlines() if text in line), -1)
        for text in (HEADING, INNER_CALL)
    )
    return call > heading >= 0
