import asyncio

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from tests.simulation.clock import InlineDatabase, VirtualLoop
from tests.simulation.interleaving import EDITS, HABITS, PAUSES, TYPING, Interleaving

PLACES = st.integers(0, 30)
WAITS = st.sampled_from(PAUSES)


@pytest.mark.parametrize("habits", HABITS, ids=lambda habits: habits.name + "+plugin" * habits.plugin)
def test_no_interleaving_loses_a_keystroke_or_doubles_an_edit(project, habits):
    database = InlineDatabase(project.parent / "store" / "journal.db")

    class TypingBesideTheAgent(RuleBasedStateMachine):
        game = None

        def then_wait(self, seconds, action, *arguments):
            async def act():
                action(*arguments)
                await asyncio.sleep(seconds)

            runner.run(act())

        @initialize(is_open=st.booleans(), ending=st.sampled_from(["\n", "\r\n"]), inline=st.booleans())
        def sit_down(self, **choices):
            def start():
                self.game = Interleaving(project, database, habits, **choices)

            self.then_wait(0, start)

        @rule(kind=st.sampled_from(TYPING), place=PLACES, seconds=WAITS)
        def type(self, kind, place, seconds):
            self.then_wait(seconds, self.game.type, kind, place)

        @rule(
            kind=st.sampled_from(EDITS),
            place=PLACES,
            verdict=st.sampled_from(["auto", "accept", "reject"]),
            seconds=WAITS,
        )
        def edit(self, kind, place, verdict, seconds):
            self.then_wait(seconds, self.game.edit, kind, place, verdict)

        @rule(action=st.sampled_from(["undo", "keep", "reject"]), seconds=WAITS)
        def decide(self, action, seconds):
            self.then_wait(seconds, getattr(self.game, action))

        @rule(seconds=WAITS)
        def save(self, seconds):
            self.then_wait(seconds, self.game.save)

        def teardown(self):
            if self.game:
                assert runner.run(self.game.finish()) == (set(), set())

    with asyncio.Runner(loop_factory=VirtualLoop) as runner:
        run_state_machine_as_test(
            TypingBesideTheAgent, settings=settings(max_examples=40, stateful_step_count=20)
        )
        runner.run(database.aclose())
