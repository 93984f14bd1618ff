import asyncio
import re
from threading import Event

import pytest

from ghostline_lsp import events
from ghostline_lsp.user import Answer, Verdict
from tests.support import call, calls, eventually, says
from tests.support.sandbox import sandbox

__all__ = ["sandbox"]

STEPS = "1. Make a\n2. Make b\n3. Join them (after: 1, 2)"
CHAIN = "1. Make a\n2. Make b (after: 1)"
DONE, MEND = says("It is all there.\nVERDICT: done"), says("b is missing.\n**VERDICT:** mend")


def plan(steps=STEPS, complexity="moderate"):
    return says(
        f"```plan\nGoal: Build\nComplexity: {complexity}\nSuccess:\n- it stands\nSteps:\n{steps}\n```"
    )


def submit(*afters, **more):
    steps = [{"title": f"Make\n{number}", "after": after} for number, after in enumerate(afters, 1)]
    return calls("submit_plan", goal="Build", complexity="simple", success=["it stands"], steps=steps, **more)


def report(outcome, words="", **more):
    return calls("report_step", outcome=outcome, report=words, **more)


def write(name):
    return calls("write_file", path=name, content="made\n")


def step_of(request):
    return re.findall(r"Do step ([\d.]+) now", request.text)[-1]


def is_audit(request):
    return "You are the auditor" in request.text


def progress(bench):
    return {step.id: step.status for step in bench.events(events.Steps)[-1].steps}


@pytest.fixture
def start(start_bench):
    return lambda **settings: start_bench(**{"wire": "ollama", "approval": "auto"} | settings)


async def interrupt_and_restart(bench, start, when, **settings):
    """Cancel once `when` holds, and go on in another process's stead."""
    await eventually(when)
    await bench.command("cancel")
    assert bench.events(events.Done)[-1].status == "cancelled"
    await bench.project.close_session(bench.session_id)
    later = await start(**settings)
    await later.command("session.resume", sessionId=bench.session_id)
    return later


async def test_plan_mode_changes_nothing_until_the_plan_is_approved_and_then_runs_it(start, model, project):
    bench = await start()
    model.script(write("early"), plan(CHAIN), write("a"), says("Made a."), write("b"), says("Made b."))

    done = await bench.ask("Build", mode="plan")

    assert (done.status, done.changed) == ("done", ("a", "b"))
    assert [question.title for question in bench.user.questions] == ["Run this plan of 2 steps? Build"]
    assert [[step.status for step in each.steps] for each in bench.events(events.Steps)] == [
        ["in_progress", "pending"],
        ["completed", "in_progress"],
        ["completed", "completed"],
    ]


async def test_a_reply_with_no_plan_is_just_an_answer(start, model):
    bench = await start(strategy="planned")
    model.script(says("Nothing needs doing."))

    assert (await bench.ask("Is it built?")).text == "Nothing needs doing."
    assert (bench.user.questions, len(model.requests)) == ([], 1)


async def test_a_rejected_plan_is_drawn_up_again_with_the_reason_or_else_dropped(start, model):
    bench, answers = await start(), [Answer("Reject", "too long"), Answer("Reject")]
    bench.user.answer = lambda question: answers.pop(0)
    model.script(plan(), plan(CHAIN))

    done = await bench.ask("Build", mode="plan")

    assert "rejected that plan: too long" in model.requests[1].text
    assert (done.status, bench.events(events.Steps)) == ("done", [])


async def test_the_user_edits_a_plan_until_it_is_valid(start, model):
    bench, edits = await start(), [("Make b (after: 1)", "Mine (after: 9)"), ("9", "1")]
    bench.user.answer = lambda asked: (
        Answer(text=asked.detail.replace(*edits.pop(0))) if asked.kind == "text" else Answer("Edit the plan")
    )
    model.script(plan(CHAIN), says("Made a."), says("Made yours."))

    await bench.ask("Build", mode="plan")

    assert "step 9, which does not exist" in bench.user.questions[-1].title
    assert "Do step 2 now, and no other: Mine" in model.requests[-1].text


async def test_a_cyclic_plan_goes_back_to_the_model_a_few_times(start, model):
    model.otherwise = plan("1. a (after: 2)\n2. b (after: 1)")

    done = await (await start()).ask("Build", strategy="planned")

    assert (done.status, len(model.requests)) == ("failed", 3)
    assert "wait for each other" in model.requests[1].text


@pytest.mark.parametrize("strategy", ["planned", "parallel"])
async def test_a_failed_step_skips_its_dependents(start, model, strategy):
    bench = await start()
    model.script(plan())
    model.otherwise = lambda request: (
        report("failed", "no wood") if step_of(request) == "1" else says("Made.")
    )

    done = await bench.ask("Build", strategy=strategy)

    assert progress(bench) == {"1": "failed", "2": "completed", "3": "skipped"}
    assert done.status == "failed" and "no wood" in done.error


@pytest.mark.parametrize(
    "split",
    [
        report("split", steps=[{"title": "Saw"}, {"title": "Glue", "after": [1]}]),
        says("```plan\nSteps:\n1. Saw\n2. Glue (after: 1)\n```"),
    ],
)
async def test_a_step_that_is_too_large_is_broken_down(start, model, split):
    bench = await start()
    model.script(plan(CHAIN), split)
    model.otherwise = says("Made.")

    await bench.ask("Build", strategy="planned")

    assert [step_of(request) for request in model.requests[1:]] == ["1", "1.1", "1.2", "2"]
    assert set(progress(bench).values()) == {"completed"}


async def test_with_reflection_a_failed_step_leaves_a_lesson_and_is_tried_again(start, model):
    bench = await start(reflect=True, memory=True)
    model.script(plan("1. Make a"), report("failed", "no wood"), says("Use steel instead."), says("Made."))

    done = await bench.ask("Build", strategy="planned")

    [memory] = await bench.command("memory.list")
    assert (done.status, memory["text"]) == ("done", "Make a: Use steel instead.")


@pytest.mark.parametrize(("strategy", "mode"), [("planned", None), ("direct", "plan"), ("parallel", None)])
async def test_an_interrupted_plan_goes_on_after_a_restart(start, model, project, strategy, mode):
    bench = await start()
    model.script(plan(CHAIN), says("Made a."), says("Never ends.", hold=Event()), write("b"), says("Made b."))
    await bench.start("Build", strategy=strategy, mode=mode)

    later = await interrupt_and_restart(bench, start, lambda: len(model.requests) == 3)
    done = await later.ask("/continue")

    assert (done.status, done.changed, step_of(model.requests[-1])) == ("done", ("b",), "2")
    assert progress(later) == {"1": "completed", "2": "completed"}


async def test_the_auditor_sees_only_the_evidence_and_the_worker_mends_what_it_finds(start, model, project):
    bench = await start(checkCommand="ls a b", roles={"audit": {"model": "judge"}})
    model.script(write("a"), says("All done, trust me."), write("c"), MEND, write("b"), says("Mended."), DONE)

    done = await bench.ask("Make a and b", strategy="iterative")

    assert "`ls a b` must pass" in model.requests[0].text
    audit = model.requests[2]
    assert audit.body["model"] == "judge" and "trust me" not in audit.text
    assert "+made" in audit.text and "cannot access 'b'" in audit.text
    assert "b is missing" in model.requests[4].text and not (project / "c").exists()
    assert (done.status, done.text) == (
        "done",
        "Goal reached: the auditor accepts the diff, and `ls a b` passes.",
    )


async def test_an_auditors_word_does_not_outweigh_a_failing_check(start, model):
    bench = await start(checkCommand="false", maxAudits=2)
    model.otherwise = lambda request: DONE if is_audit(request) else says("Done, surely.")

    done = await bench.ask("Make it pass", strategy="iterative")

    assert (done.status, sum(map(is_audit, model.requests))) == ("limit", 2)
    assert "not reached" in done.error and "`false` fails" in done.error


async def test_an_auditor_can_ask_for_a_look_up_and_must_give_a_verdict(start, model):
    model.script(says("Done."), says("Is it used?"), says("VERDICT: look up"), says("It is not."), DONE)

    done = await (await start()).ask("Remove it", strategy="iterative")

    assert "Look this up, then act on it:\nIs it used?" in model.requests[3].text
    assert "nothing was run to confirm it" in done.text


async def test_an_interrupted_audit_goes_on_with_the_whole_diff(start, model):
    bench = await start()
    model.script(write("a"), says("Made a."), says("Hm", hold=Event()), says("Still made."), DONE)
    await bench.start("Make a", strategy="iterative")

    later = await interrupt_and_restart(bench, start, lambda: len(model.requests) == 3)
    done = await later.ask("/continue")

    assert done.text.startswith("Goal reached")
    assert "Make a" in model.requests[-1].text and "+made" in model.requests[-1].text


async def test_independent_steps_run_at_once_and_their_questions_queue(start, model, project):
    bench, both, asking = await start(approval="write", auditSteps=True), Event(), []

    async def verdict(review):
        asking.append(review)
        await asyncio.sleep(0)
        assert asking.pop() is review and not asking
        return Verdict(frozenset([0]))

    def reply(request):
        if len(model.requests) == 3:
            both.set()
        if is_audit(request):
            return DONE
        if request.tool_results:
            return says(f"Made {step_of(request)}.")
        return calls("write_file", path=step_of(request), content="made\n", hold=both)

    bench.user.verdict, model.otherwise = verdict, reply
    model.script(plan())

    done = await bench.ask("Build", strategy="parallel")

    assert (done.status, sorted(done.changed)) == ("done", ["1", "2", "3"])
    assert sum(map(is_audit, model.requests)) == 3
    assert "Report of step 1: Made 1.\nReport of step 2: Made 2." in model.requests[-2].text


async def test_a_spent_budget_leaves_parallel_steps_to_do(start, model):
    bench = await start(budgetTokens=200)
    model.script(plan(CHAIN), says("Made a."), says("Made b."))

    stopped, resumed = await bench.ask("Build", strategy="parallel"), await bench.ask("/continue")

    assert (stopped.status, resumed.status, len(model.requests)) == ("limit", "done", 3)


@pytest.mark.parametrize(
    ("first", "picked"),
    [
        (says("Just done."), "direct"),
        (plan(), "planned"),
        (plan(complexity="complex"), "parallel"),
        (plan(CHAIN, "complex"), "iterative"),
    ],
)
async def test_auto_picks_by_complexity_and_says_so(start, model, first, picked):
    bench = await start(strategy="auto")
    model.script(first)
    model.otherwise = lambda request: DONE if is_audit(request) else says("Made.")

    done = await bench.ask("Build")

    assert (done.status, bench.events(events.Notice)[0].text.split(",")[0]) == ("done", f"Strategy: {picked}")
    assert (len(model.requests) == 1) == (picked == "direct")
    assert any(map(is_audit, model.requests)) == (picked == "iterative")


@pytest.mark.parametrize("wire", ["ollama", "anthropic"])
async def test_plans_and_step_results_are_tool_calls_that_a_plain_request_is_not_offered(start, model, wire):
    bench = await start(wire=wire, approval="all")
    model.script(says("Hello."), submit([], [1]), report("done", "Made 1."), report("done", "Made 2."))
    await bench.ask("Hello")

    done = await bench.ask("Build", mode="plan")

    plain, *planned = (request.tool_names for request in model.requests)
    assert (done.status, planned) == ("done", [[*plain, "submit_plan", "report_step"]] * 3)
    [question] = bench.user.questions
    assert question.detail.endswith("1. Make 1\n2. Make 2 (after: 1)")
    assert question.detail in "".join(text.text for text in bench.events(events.Text))


async def test_a_plan_that_is_not_approved_is_still_the_runs_answer(start, model):
    bench = await start()
    bench.user.answer = lambda question: Answer("Reject")
    model.script(submit([], text="Here it is."))

    assert (await bench.ask("Build", mode="plan")).text.startswith("Here it is.\n\n```plan\nGoal: Build\n")


async def test_an_impossible_submitted_plan_goes_back_to_the_model_twice(start, model):
    model.script(submit([2], [1]), submit([7]), submit())

    done = await (await start()).ask("Build", strategy="planned")

    assert (done.status, len(model.requests)) == ("failed", 3)
    cycle, missing = model.requests[-1].tool_results
    assert "wait for each other" in cycle and "step 7, which does not exist" in missing


async def test_a_report_out_of_turn_or_beside_a_failed_call_does_not_end_the_work(start, model):
    hasty = calls(call("read_file", path="absent"), call("report_step", outcome="done"))
    model.script(report("done"), submit([]), hasty, report("failed", "It is absent."))

    done = await (await start()).ask("Build", strategy="planned")

    assert "only when you are asked to" in model.requests[1].tool_results[0]
    assert done.error.endswith("Step 1: It is absent.")


async def test_a_verdict_is_a_tool_call(start, model):
    fix = calls("give_verdict", verdict="needs_fix", findings="b is missing")
    model.script(says("Done."), fix, says("Fixed."), calls("give_verdict", verdict="done"))

    done = await (await start()).ask("Make b", strategy="iterative")

    assert ["give_verdict" in request.tool_names for request in model.requests] == [False, True] * 2
    assert "Fix this:\nb is missing" in model.requests[2].text and done.text.startswith("Goal reached")


@pytest.mark.parametrize(
    "words", ["The build said:\nFAILED: main.o\nIt passes now.", "FAILED: main.o is gone."]
)
async def test_a_step_that_quotes_a_failure_has_succeeded(start, model, words):
    bench = await start()
    model.script(plan(CHAIN), says(words), report("done", words))

    assert (await bench.ask("Build", strategy="planned")).status == "done"
    assert progress(bench) == {"1": "completed", "2": "completed"}


async def test_after_run_may_write_only_once_the_plan_is_approved(start, model, project, sandbox):
    bench = await start(afterRun="echo ran > log.txt")
    model.script(says("No plan is needed."), submit([]), says("Made."))

    await bench.ask("Is it built?", mode="plan")
    assert not (project / "log.txt").exists()
    assert bench.events(events.Notice)[-1].text.endswith("in mode plan, it cannot change files.")
    await bench.ask("Build", mode="plan")
    assert (project / "log.txt").read_text() == "ran\n"


async def test_steering_reaches_the_worker_at_work_later_workers_and_then_the_lead(start, model, project):
    bench, steered = await start(strategy="parallel"), Event()
    model.script(
        plan(CHAIN), calls("list_directory", hold=steered), says("Made a."), says("Left."), says("Heard.")
    )
    run = await bench.start("Build")
    await eventually(lambda: len(model.requests) == 2)

    await bench.start("leave b.py alone")
    steered.set()

    assert (await run.wait()).text == "Heard."
    assert [request.text.count("leave b.py alone") for request in model.requests] == [0, 0, 1, 1, 1]
    assert list(map(step_of, model.requests[2:4])) == ["1", "2"]
    assert model.requests[-1].text.count("Explore until") == 1, "steering is not a new task to plan"


async def test_steering_of_a_parallel_plan_outlives_a_restart(start, model):
    bench = await start()
    model.script(plan(CHAIN), says("Never ends.", hold=Event()), says("Made a."), says("Left."))
    await bench.start("Build", strategy="parallel")
    await eventually(lambda: len(model.requests) == 2)
    await bench.start("leave b.py alone")

    later = await interrupt_and_restart(bench, start, lambda: True)

    assert (await later.ask("/continue")).status == "done"
    assert all("leave b.py alone" in request.text for request in model.requests[2:])


async def test_a_delegated_agent_hears_steering_too(start, model):
    bench, steered = await start(), Event()
    model.script(
        calls("delegate", task="Tidy"), calls("list_directory", hold=steered), says("Tidy."), says("Ok.")
    )
    run = await bench.start("Tidy up")
    await eventually(lambda: len(model.requests) == 2)

    await bench.start("leave b.py alone")
    steered.set()
    await run.wait()

    assert [request.text.count("leave b.py alone") for request in model.requests] == [0, 0, 1, 1]
