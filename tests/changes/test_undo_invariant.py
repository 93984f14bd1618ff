"""Random runs of real commands and edits, beside a second session, a user with git, and kills.

The invariant: what existed before a run can be had after its undo, or the report names it. Besides, what
others made meanwhile stays, and redo brings back all that the undo removed.
"""

import asyncio
import itertools
import shutil
from unittest.mock import patch

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

from ghostline_lsp.process.pack import end_marker
from ghostline_lsp.store.recovery import commands
from ghostline_lsp.tools.shell.changes import Watch
from tests.changes.test_commands import WAIT, own_files, settled
from tests.support import calls, eventually, says
from tests.support.bench import Bench
from tests.support.sandbox import git, repository, write

FILES = st.sampled_from(["a.py", "app/b.py", "app/dev.db", "app/sub/c.py", "data/raw", "server/b.py", "new"])
FOLDERS = st.sampled_from(["app", "app/sub", "data", "server", "server/sub"])
COMMANDS = st.one_of(
    st.builds("mv {} {}".format, FOLDERS, FOLDERS),
    st.builds("mv {} {}".format, FILES, FILES | FOLDERS),
    st.builds("rm -r {}".format, FILES | FOLDERS),
    st.builds("sed -i s/$/x/ {}".format, FILES),
    st.builds("echo made > {}".format, FILES),
    st.builds("cp -r {0} {1} && rm -r {0}".format, FOLDERS, FOLDERS),
    st.sampled_from(["git checkout -q -- .", "git checkout -qf other", "git clean -qfd"]),
)
MEANWHILE = st.sampled_from([None, "another session", "checkout", "kill"])


def files_of(project):
    return {name: data for name, data in own_files(project).items() if data is not None}


def is_named(name, report):
    """By itself, or by a folder that holds it."""
    named = {word.strip(",.") for problem in report["problems"] for word in problem.split()}
    return not named.isdisjoint(itertools.accumulate(name.split("/"), "{}/{}".format))


def test_what_existed_before_a_run_can_be_had_after_its_undo_or_is_named(tmp_path, model):
    template, numbers = tmp_path.resolve() / "template", itertools.count()
    repository(
        template, {".gitignore": "/app/dev.db\n/data/\nnode_modules/\n", "a.py": "a\n", "branch": "main\n"}
    )
    git(template, "checkout", "-qb", "other")
    write(template, {"branch": "other\n", "only_other": "o\n"})
    git(template, "add", "-A")
    git(template, "commit", "-qm", "Other")
    git(template, "checkout", "-q", "-")
    write(template, {name: f"{name}\n" for name in ("app/b.py", "app/sub/c.py", "app/dev.db", "data/raw")})
    write(template, {"a.py": "uncommitted\n"})

    class Runs(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.project = shutil.copytree(template, template.with_name(f"project{next(numbers)}"))
            self.benches = []
            self.bench, self.other = self.start(), self.start()
            self.runs = []
            """Each one's id, the files before it, and what others wrote while it ran."""

        def start(self):
            self.benches.append(
                Bench([self.project], model, model.settings() | {"approval": "auto", "sandbox": "off"})
            )
            return self.benches[-1]

        @rule(lines=st.lists(COMMANDS, min_size=1, max_size=3), edit=st.booleans(), meanwhile=MEANWHILE)
        def run(self, lines, edit, meanwhile):
            runner.run(self._run("; ".join(lines), edit, meanwhile))

        @precondition(lambda self: self.runs)
        @rule()
        def undo(self):
            runner.run(self._undo(*self.runs.pop()))

        def teardown(self):
            try:
                while self.runs:
                    self.undo()
            finally:
                for bench in self.benches:
                    runner.run(bench.project.aclose())

        async def _run(self, line, edit, meanwhile):
            shutil.rmtree(signals := self.project / "node_modules", ignore_errors=True)
            signals.mkdir()
            await settled(self.project)
            before, theirs, number = files_of(self.project), {}, next(numbers)
            edits = [calls("write_file", path=f"app/new{number}", content="n\n")] if edit else []
            model.script(*edits, calls("run_command", command=f"{line}; {WAIT}"))
            await self.bench.project.leave_session()
            await self.bench.start("Go.")
            [run] = self.bench.project.runs
            await eventually((signals / "waiting").exists)
            if meanwhile == "kill":
                await self._kill(run)
            else:
                if meanwhile == "another session":
                    await self.other.tool("write_file", path=f"theirs{number}", content="b\n")
                    theirs = {f"theirs{number}": b"b\n"}
                elif meanwhile == "checkout":
                    git(self.project, "checkout", "-q", "other")
                    theirs = {"branch": b"other\n"}
                model.script(says("Done."))
                (signals / "go").touch()
                await run.done
            self.runs.append((run.id, before, theirs))

        async def _kill(self, run):
            """Leaves what a killed server and its reaper do. `test_commands.py` kills real ones."""
            with patch.object(Watch, "_journal", side_effect=asyncio.CancelledError):
                await run.cancel()
            [left] = await commands.listed(self.bench.project.database)
            assert end_marker(left.pack, left.id).exists()
            self.bench = self.start()
            await self.bench.project.warm()

        async def _undo(self, run_id, before, theirs):
            after = files_of(self.project)
            report = await self.bench.command("undo", runId=run_id)
            undone = files_of(self.project)
            wrong = [
                name for name in before if undone.get(name) != before[name] and not is_named(name, report)
            ]
            assert wrong == [], report["text"]
            assert all(undone.get(name) == data for name, data in theirs.items() if name in after)
            if report["restored"]:
                await self.bench.command("redo", runId=run_id)
                assert files_of(self.project) == after
                await self.bench.command("undo", runId=run_id)
                assert files_of(self.project) == undone
            if report["problems"]:  # the earlier runs did not leave the files that there are now
                self.runs.clear()

    with asyncio.Runner() as runner:
        run_state_machine_as_test(
            Runs, settings=settings(max_examples=12, stateful_step_count=4, phases=[Phase.generate])
        )
