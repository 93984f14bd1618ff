import asyncio

import pytest

from ghostline_lsp.errors import Rejected
from ghostline_lsp.permissions import shell
from ghostline_lsp.permissions.gate import Gate
from ghostline_lsp.permissions.intent import Intent
from ghostline_lsp.process.sandbox import backends
from ghostline_lsp.settings import Settings
from ghostline_lsp.store.database import Database
from ghostline_lsp.terminal.disk import DiskEditor
from ghostline_lsp.tools.commands import RunCommand, RunPython
from ghostline_lsp.user import Answer, Verdict
from ghostline_lsp.workspace.workspace import Workspace
from tests.support import calls, says
from tests.support.bench import ScriptedUser
from tests.support.sandbox import write


def run(command, **more):
    return "run_command", "execute", RunCommand(command=command, **more).intent()


def python(code):
    return "run_python", "execute", RunPython(code=code).intent()


def read(path, tool="read_file"):
    return tool, "read", Intent(f"Read {path}", (path,))


def edit(*paths, tool="edit_file", **more):
    return tool, "edit", Intent(f"Edit {paths[0]}", paths, previews=True, **more)


def fetch(host, **more):
    return "fetch", "network", Intent(f"Fetch {host}", host=host, **more)


def mcp(name):
    return name, "execute", Intent(name)


class Desk:
    """One user in one project, who starts runs and sessions."""

    def __init__(self, project):
        self.database, self.user, self.session = Database(), ScriptedUser(), set()
        self.workspace = Workspace(DiskEditor(), [project], self.database)

    def gate(self, **settings):
        return Gate(Settings(**settings), self.workspace, self.user, backends, self.session)

    async def outcome(self, call, mode="agent", gate=None, **settings):
        asked = len(self.user.questions)
        try:
            permit = await (gate or self.gate(**settings)).check(*call, mode)
        except Rejected:
            return "refused"
        return "asked" if self.user.questions[asked:] else "reviewed" if permit.review else "ran"

    def choose(self, start):
        self.user.answer = lambda question: Answer(next(c for c in question.choices if c.startswith(start)))


@pytest.fixture
async def desk(project):
    write(project, {"a.py": "", "docs/a.md": "", ".env": "", ".env.example": "", "keys/my.pem": ""})
    write(project.parent, {"sibling/file": ""})
    (project / "link").symlink_to(project.parent / "sibling")
    (project / "notes").symlink_to(".env")
    yield (desk := Desk(project))
    await desk.database.aclose()


@pytest.mark.parametrize(
    ("call", "auto", "on_write", "on_all"),
    [
        (read("a.py"), "ran", "ran", "asked"),
        (edit("a.py"), "ran", "reviewed", "reviewed"),
        (edit("a.py", tool="delete_file", always_ask=True), "reviewed", "reviewed", "reviewed"),
        (edit(".git/hooks/pre-commit"), "asked", "asked", "asked"),
        (edit(".ghostline/config.toml"), "asked", "asked", "asked"),
        (read("../sibling/file"), "asked", "asked", "asked"),
        (edit("link/file"), "asked", "asked", "asked"),
        (read(".env"), "refused", "refused", "refused"),
        (read("notes"), "refused", "refused", "refused"),
        (read("~/.ssh/config"), "refused", "refused", "refused"),
        (edit("keys/my.pem", "public.txt", tool="rename_file"), "refused", "refused", "refused"),
        (edit("docs/.env", tool="write_file"), "ran", "reviewed", "reviewed"),
        (read(".env.example"), "ran", "ran", "asked"),
        (run("cd docs && git status 2>&1 | head -3"), "ran", "ran", "asked"),
        (run("pytest -q"), "ran", "asked", "asked"),
        (run("ls", cwd="link"), "asked", "asked", "asked"),
        (run("ls", network=True), "asked", "asked", "asked"),
        (run("ls", sandbox=False), "asked", "asked", "asked"),
        (run("ls", timeout=61), "asked", "asked", "asked"),
        (run("ls", timeout=5), "ran", "ran", "asked"),
        (python("print(1)"), "ran", "asked", "asked"),
        (mcp("mcp__db__query"), "ran", "asked", "asked"),
        (fetch("example.test"), "asked", "asked", "asked"),
    ],
    ids=lambda value: value if isinstance(value, str) else value[2].title,
)
async def test_each_approval_mode(desk, sandbox, call, auto, on_write, on_all):
    outcomes = [await desk.outcome(call, approval=approval) for approval in ("auto", "write", "all")]
    assert outcomes == [auto, on_write, on_all]


@pytest.mark.parametrize(
    "command",
    [
        *(
            "rm -rf x",
            "rm x -r",
            "/bin/rm -fr x",
            "ls; env rm -rf x",
            "bash -c 'rm -rf x'",
            "echo $(rm -rf x)",
        ),
        *(
            "git clean -fd",
            "git -C docs clean -n",
            "git reset -q --hard",
            "git checkout -- .",
            "find . -delete",
        ),
        *("git commit -m x", "npm install"),
    ],
)
async def test_shipped_rules_ask_even_on_auto_and_over_an_allow_rule(desk, sandbox, command):
    assert await desk.outcome(run(command), approval="auto", rules={"allow": ["run_command"]}) == "asked"


@pytest.mark.parametrize(("seconds", "outcome"), [(60, "ran"), (-1, "asked")])
async def test_a_line_too_slow_to_parse_asks_even_on_auto(desk, sandbox, monkeypatch, seconds, outcome):
    monkeypatch.setattr(shell, "PARSE_SECONDS", seconds)
    assert await desk.outcome(run("echo $x; " * 1_000), approval="auto") == outcome


@pytest.mark.parametrize(
    "command",
    [
        *("ls && touch m", "ls; touch m", "ls\ntouch m", "ls $(touch m)", "ls > m", "ls | tee m", "./ls"),
        *("sort -o m a.py", "git diff --output=m", "find . -exec touch m \\;", "git -c core.pager=x log"),
        *("cat .env", "cat notes", "git show HEAD:.env", "ls ..", "ls ~", "cd link && ls", "cd && ls"),
    ],
)
async def test_a_line_that_does_more_than_read_the_workspace_is_asked(desk, sandbox, command):
    assert await desk.outcome(run(command)) == "asked"


@pytest.mark.parametrize(
    ("rules", "call", "outcome"),
    [
        ({"allow": ["run_command(pytest*)"]}, run("cd docs && pytest -q 2>&1 | tail >/dev/null"), "ran"),
        ({"allow": ["run_command(pytest*)"]}, run("pytest && make"), "asked"),
        ({"allow": ["run_command(pytest*)", "run_command(make)"]}, run("pytest && make"), "ran"),
        ({"allow": ["run_command(make)"]}, run("make install"), "asked"),
        ({"allow": ["run_command(make *)"]}, run("make"), "ran"),
        ({"allow": ["run_command(make *)"]}, run("makepkg"), "asked"),
        ({"allow": ["run_command(*)"]}, run("bash -c make"), "asked"),
        ({"allow": ["run_command(make)"]}, run("make", network=True), "asked"),
        ({"allow": ["run_command(git*)"], "ask": ["run_command(git log*)"]}, run("git log"), "asked"),
        ({"ask": ["run_command"], "deny": ["run_command(curl *)"]}, run("echo `env curl x`"), "refused"),
        ({"allow": ["run_command"], "deny": ["run_command(curl *)"]}, run("C=curl; $C x"), "asked"),
        ({"allow": ["edit_file(docs/**)"]}, edit("docs/new/b.md", tool="write_file"), "ran"),
        ({"allow": ["edit_file(docs/**)"]}, edit("docs/../a.py"), "reviewed"),
        ({"allow": ["edit_file(docs/**)"]}, edit("docs/a.md", "a.md", tool="rename_file"), "reviewed"),
        ({"allow": ["edit_file(**)"]}, edit("link/file"), "asked"),
        ({"deny": ["edit_file(docs/**)"]}, edit("docs", "moved", tool="rename_file"), "refused"),
        ({"deny": ["edit_file(docs/**)"]}, read("docs/a.md"), "ran"),
        ({"deny": ["read_file(*.md)"]}, read("docs/a.md", tool="get_file_info"), "refused"),
        ({"deny": ["read_file(*.md)"]}, edit("docs/a.md"), "refused"),
        ({"deny": ["read_file(~/notes/**)"]}, read("~/notes/a"), "refused"),
        ({"allow": ["read_file(.env)"]}, read(".env"), "ran"),
        ({"allow": ["read_file(.env)"]}, edit(".env"), "refused"),
        ({"allow": ["read_file", "read_file(**)"]}, read(".env"), "refused"),
        ({"allow": ["mcp__db__*"]}, mcp("mcp__db__query"), "ran"),
        ({"allow": ["mcp__db__*"]}, mcp("mcp__mail__send"), "asked"),
        ({"allow": ["mcp__*"], "deny": ["mcp__*__drop*"]}, mcp("mcp__db__drop_table"), "refused"),
        ({"allow": ["fetch(*.example.test)"]}, fetch("Docs.example.test"), "ran"),
        ({"allow": ["fetch(*.example.test)"]}, fetch("example.test.evil.test"), "asked"),
    ],
)
async def test_rules(desk, sandbox, rules, call, outcome):
    assert await desk.outcome(call, rules=rules) == outcome


@pytest.mark.parametrize("mode", ["ask", "plan"])
async def test_modes_that_change_nothing_refuse_whatever_the_rules_allow(desk, sandbox, mode):
    free = {"approval": "auto", "rules": {"allow": ["*"]}}
    changing = [edit("a.py"), mcp("mcp__a__b"), fetch("a.test", mutates=True), run("git commit -m x")]
    for call in [*changing, run("make", sandbox=False), run("make", network=True)]:
        assert await desk.outcome(call, mode, **free) == "refused"
    for call in (read("a.py"), fetch("a.test"), run("git status")):
        assert await desk.outcome(call, mode, **free) == "ran"
    assert (await desk.gate().check(*run("make"), mode)).read_only
    for unfenced in ({"sandbox": "off"}, {"commandWrapper": ["env"]}):
        assert await desk.outcome(run("make"), mode, **free, **unfenced) == "refused"
        assert await desk.outcome(run("git status"), mode, **free, **unfenced) == "ran"


async def test_with_no_sandbox_commands_ask_even_on_auto_and_say_why(desk, no_sandbox):
    assert await desk.outcome(run("make"), approval="auto") == "asked"
    assert "no sandbox" in desk.user.questions[0].title
    assert "No permissions to create a new namespace" in desk.user.questions[0].title
    for call in (python("1"), run("grep -r KEY ."), run("cat .e*")):
        assert await desk.outcome(call, approval="auto") == "asked"
    assert await desk.outcome(run("git status"), approval="auto") == "ran"
    assert await desk.outcome(run("make"), approval="auto", sandbox="off") == "ran"
    assert await desk.outcome(run("make"), rules={"allow": ["run_command(make)"]}) == "ran"
    assert await desk.outcome(run("make"), sandbox="required") == "refused"


async def test_a_required_sandbox_cannot_be_left(desk, sandbox):
    assert await desk.outcome(run("make", sandbox=False), sandbox="required") == "refused"


async def test_a_prompt_shows_exactly_what_will_run(desk, sandbox):
    await desk.outcome(run("npm test -- -u", cwd="docs", network=True, timeout=300))
    await desk.outcome(run("touch a\x1b[2K\u202e\nrm b"))
    await desk.outcome(read("link/file"))
    short, long, outside = desk.user.questions
    assert (short.title, short.detail) == ("Run in docs with the network for up to 300 s: npm test -- -u", "")
    assert short.choices == (
        "Reject",
        "Allow",
        "Allow `npm test *` for this session",
        "Always allow `npm test *` in this project",
    )
    assert long.title == "Run: touch a\\x1b[2K\\u202e ⏎ rm b"
    assert long.detail == "touch a\\x1b[2K\\u202e\nrm b"
    assert str(desk.workspace.root.parent / "sibling/file") in outside.title
    assert outside.choices == ("Reject", "Allow")
    await desk.outcome(python("x" * 200))
    assert desk.user.questions[-1].title.endswith("x … [40 more characters]")
    assert desk.user.questions[-1].detail == "x" * 200


@pytest.mark.parametrize(
    ("command", "offer"),
    [
        ("pytest -q | tail", "`pytest *`"),
        ("python -m pytest -q && npm run lint", "`python -m pytest *`, `npm run lint *`"),
        ("python x.py 1", "`python x.py 1`"),
        ("env A=1 make", "`env A=1 make`"),
        ("git -C docs gc", "`git -C docs gc`"),
        ("env PYTHONPATH=src python -m pytest -q", "this command"),
        ("rm *.o", None),
        ("make $(x)", None),
        ("rm -rf x", None),
    ],
)
async def test_the_prefix_on_offer_is_never_wider_than_it_looks(desk, sandbox, command, offer):
    await desk.outcome(run(command))
    option = desk.user.questions[0].option("session")
    assert (option and option.label) == (offer and f"Allow {offer} for this session")


async def test_a_prefix_is_remembered_for_the_session_or_for_good(desk, sandbox):
    desk.choose("Allow `")
    assert [await desk.outcome(run(line)) for line in ("pytest a", "pytest b")] == ["asked", "ran"]
    desk.choose("Always")
    assert await desk.outcome(run("npm install a")) == "asked"
    desk.session = set()
    desk.choose("Allow")
    assert (await desk.gate().check(*run("npm install b"), "agent")).extras == {"network"}
    assert len(desk.user.questions) == 2
    for call in (run("pytest b"), run("npm install b", sandbox=False), run("npm install && make")):
        assert await desk.outcome(call) == "asked"


async def test_allowing_all_sandboxed_commands_loosens_nothing_else(desk, sandbox):
    desk.choose("Allow all")
    assert await desk.outcome(run("pytest")) == "asked"
    assert "write to disk before review" in desk.user.questions[0].option("commands").label
    desk.session = set()
    desk.user.answer = lambda question: Answer("Allow")
    for call in (run("make $(echo all) > log"), python("1")):
        assert await desk.outcome(call) == "ran"
    for call, settings in [
        *((run(line), {}) for line in ("rm -rf x", "npm install", "git commit")),
        *((run("make", **more), {}) for more in ({"network": True}, {"sandbox": False}, {"timeout": 99})),
        (run("make", cwd="link"), {}),
        (mcp("mcp__db__query"), {}),
        (run("make"), {"rules": {"ask": ["run_command(make)"]}}),
        (run("make"), {"sandbox": "off"}),
        (run("make"), {"commandWrapper": ["env"]}),
        (run("make"), {"approval": "all"}),
    ]:
        assert await desk.outcome(call, **settings) == "asked"
        assert desk.user.questions[-1].option("commands") is None
    assert await desk.outcome(edit("a.py")) == "reviewed"
    assert await desk.outcome(run("make"), rules={"deny": ["run_command(make)"]}) == "refused"


async def test_all_sandboxed_commands_are_taken_back_with_allowed(start_bench, sandbox):
    bench = await start_bench()
    agree = bench.user.answer
    bench.user.answer = lambda question: Answer(question.option("commands"))
    for command in ("touch a", "mkdir b"):
        await bench.tool("run_command", command=command)
    assert len(bench.user.questions) == 1
    bench.user.answer = agree
    await bench.ask("/allowed")
    assert bench.user.questions[-1].choices == ("every sandboxed command",)
    await bench.tool("run_command", command="touch c")
    assert len(bench.user.questions) == 3


async def test_a_host_is_asked_once_in_a_run_even_by_calls_side_by_side(desk):
    gate = desk.gate()
    await asyncio.gather(*(gate.check(*fetch(host), "agent") for host in ("a.test", "a.test", "b.test")))
    assert [question.title for question in desk.user.questions] == ["Fetch a.test", "Fetch b.test"]
    assert await desk.outcome(fetch("a.test", mutates=True), gate=gate) == "asked"
    assert await desk.outcome(fetch("a.test")) == "asked"


async def test_a_rejection_carries_its_reason_and_dismissing_rejects(desk):
    desk.user.answer = lambda question: Answer("Reject", "use the staging database")
    with pytest.raises(Rejected, match="use the staging database"):
        await desk.gate().check(*mcp("mcp__db__query"), "agent")
    desk.user.answer = lambda question: Answer()
    assert await desk.outcome(mcp("mcp__db__query")) == "refused"


async def test_an_unanswered_prompt_rejects_once_its_time_is_up(desk):
    desk.user.answer = lambda question: asyncio.Event().wait()
    with pytest.raises(Rejected, match=r"no answer within 0\.01 s"):
        await desk.gate(approvalTimeout=0.01).check(*mcp("mcp__a__b"), "agent")
    assert (
        await desk.outcome(mcp("mcp__a__b"), approvalTimeout=0.01, approvalTimeoutAnswer="allow") == "asked"
    )


async def test_searches_are_kept_from_secrets_and_from_what_rules_guard(desk, project):
    names = [
        "a.py",
        ".env",
        ".env.local",
        ".env.example",
        "keys/my.pem",
        "x/.ssh/config",
        "docs/a.md",
        "b.sql",
    ]
    gate = desk.gate(
        rules={"allow": ["read_file(keys/*.pem)"], "deny": ["read_file(docs)"], "ask": ["*(*.sql)"]}
    )
    assert [name for name in names if gate.may_read(project / name)] == [
        "a.py",
        ".env.example",
        "keys/my.pem",
    ]


async def test_an_ask_rule_outlasts_applying_the_rest_of_the_run(start_bench, model):
    bench = await start_bench(wire="ollama", rules={"ask": ["edit_file(guarded)"]})
    bench.user.verdict = lambda review: Verdict(frozenset([0]), rest=review.path.name == "first")
    names = ["first", "second", "guarded", "last"]
    model.script(*(calls("write_file", path=name, content="x") for name in names), says("Done."))

    await bench.ask("Go")

    assert [review.path.name for review in bench.user.reviews] == ["first", "guarded"]


@pytest.mark.parametrize(
    ("line", "outcome"),
    [
        ("sed -n 25,70p a.py", "ran"),
        ("sed -n -e '1p;/^def a/,/^$/p' a.py | sed 5q", "ran"),
        ("awk 'NR>=2 && NR<=9' a.py", "ran"),
        ("sed -n 1p .env", "asked"),
        ("sed -n 1p ../out", "asked"),
        ("sed -n 1p a.py -i", "asked"),
        ("sed -n '1p;w b' a.py", "asked"),
        ("sed -n 1p -e '1e id' a.py", "asked"),
        ("awk 'NR==1{system(\"id\")}' a.py", "asked"),
    ],
)
async def test_printing_lines_is_a_known_read(desk, line, outcome):
    assert await desk.outcome(run(line)) == outcome


async def test_a_command_with_variables_is_remembered_with_them(desk):
    desk.user.answer = lambda question: Answer(question.option("session") or question.option("allow"))
    rules = {"allow": ["run_command(make*)"], "deny": ["run_command(curl *)"]}
    for line, outcome in [
        ("CI=1 make test", "asked"),
        ("CI=1 make test -j2", "ran"),
        ("CI=2 make test", "asked"),
        ("make_x=1 touch a", "asked"),
        ("CI=1 curl x", "refused"),
        *[("PATH=. make test", "asked"), ("LD_PRELOAD=x make test", "asked")] * 2,
    ]:
        assert await desk.outcome(run(line), rules=rules) == outcome, line
