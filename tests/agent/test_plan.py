import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghostline_lsp.agent.plan import BadPlan, Plan, plan_block

HEAD = "Goal: Tidy\nComplexity: simple\nSuccess:\n- tidy\nSteps:\n"


def test_a_plan_is_read_as_models_write_it_and_printed_as_it_is_read():
    reply = (
        "```plan\r\n**Goal:** Tidy up\r\n**Complexity:** Moderate.\r\nSuccess criteria:\r\n* tidy\r\n"
        "Steps:\r\n1) Sweep (after the party)\r\n2. Mop\r\n   the floor (tools: edit_file)\r\n"
        "3. Dry (after steps 1 and 2; tools: run_command, read_file)\r\n```\r\n"
    )

    plan = Plan.parse(plan_block(reply))

    assert (plan.goal, plan.complexity, plan.success) == ("Tidy up", "moderate", ["tidy"])
    assert [(step.title, step.after, step.tools) for step in plan.steps] == [
        ("Sweep (after the party)", [], []),
        ("Mop the floor", [], ["edit_file"]),
        ("Dry", ["1", "2"], ["run_command", "read_file"]),
    ]
    assert Plan.parse(str(plan)) == plan


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (HEAD + "1. a (after: 2)\n2. b (after: 1)", "wait for each other"),
        (HEAD + "1. a (after: 7)", "step 7, which does not exist"),
        (HEAD + "1. a\n1. b", "same number"),
        (HEAD + "- a", "starts with its number"),
        (HEAD + "".join(f"{n}. a\n" for n in range(41)), "between 1 and 40"),
        (HEAD.replace("simple", "easy") + "1. a", "Complexity"),
        ("Steps:\n1. a", "Goal"),
    ],
)
def test_a_bad_plan_says_what_to_correct(text, problem):
    with pytest.raises(BadPlan, match=problem):
        Plan.parse(text)


PIECES = [
    "1",
    "2",
    "2.1",
    ". ",
    ") ",
    "(",
    ")",
    "after",
    "tools",
    ": ",
    ", ",
    ";",
    "\n",
    "Steps:",
    "word",
    "٣",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join))
def test_any_text_is_a_plan_that_can_finish_or_a_bad_plan(text):
    with contextlib.suppress(BadPlan):
        plan = Plan.parse(f"{HEAD}1. {text}")
        while ready := plan.ready():
            ready[0].status = "completed"
        assert {step.status for step in plan.steps} == {"completed"}
