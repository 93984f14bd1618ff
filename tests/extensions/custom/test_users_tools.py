"""Tools that a user wrote, in the real sandbox."""

import asyncio
import socket
import textwrap

import pytest

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import Notice
from ghostline_lsp.extensions.custom.declaration import declared
from ghostline_lsp.user import Answer, Verdict
from tests.support import calls, eventually, says
from tests.support.examples import example
from tests.support.sandbox import no_sandbox, sandbox, sleepers
from tests.support.trees import write_tree

__all__ = ["no_sandbox", "sandbox"]

SORT_LINES = example("extending.md", "python", "sort_lines")
FILE = ".ghostline/tools/sort_lines.py"


def source(body, *permissions, name="mine"):
    head = f'"""Mine."""\nNAME = "{name}"\nPERMISSIONS = {list(permissions)}\ndef run(arguments, editor):\n'
    return head + textwrap.indent(body, "    ")


@pytest.fixture
def attempt(bench, project, sandbox):
    """Approve a tool with this body and these permissions, and return what the model reads of its call."""

    async def run(body, *permissions, mode=None):
        write_tree(project, {".ghostline/tools/mine.py": source(body, *permissions)})
        await bench.command("tool.approve")
        bench.user.questions.clear()
        return await bench.tool("mine", mode=mode)

    return run


async def test_the_documented_tool_edits_an_unsaved_buffer_while_the_user_types(
    start_editor, project, sandbox
):
    write_tree(project, {FILE: SORT_LINES})
    editor = await start_editor()
    editor.open("words.txt", "saved\n")
    editor.type("words.txt", "zebra\nyak\nxerus\nwren\nape\nbee\nape\n")

    def type_and_agree(prompt):
        if prompt.actions[1].title == "Apply":
            editor.type("words.txt", editor.text("words.txt").replace("zebra", "zebra!"))
        return prompt.actions[1].title

    editor.choose = type_and_agree
    for line in example("extending.md", "text", "/tools approve").splitlines():
        assert (await editor.ask(line))["status"] == "done"
    assert "may read files, propose changes to files" in editor.prompts[0].message
    assert SORT_LINES.strip() in editor.shown[0][1]
    assert editor.text("words.txt") == "zebra!\nyak\nxerus\nwren\nbee\nape\n"
    assert (project / "words.txt").read_text() == "saved\n"
    await editor.command("undo")
    assert editor.text("words.txt") == "zebra!\nyak\nxerus\nwren\nape\nbee\nape\n"


async def test_nothing_runs_or_is_offered_before_approval_or_after_a_change(bench, project, home, sandbox):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        code = source("return 'ran'", "network")
        code += f"\nimport socket\nsocket.create_connection({listener.getsockname()})\n"
        path = write_tree(home / ".config/ghostline/tools", {"mine.py": code}) / "mine.py"

        assert (await bench.command("tool.list"))["waiting"] == [str(path)]
        assert "Unknown tool" in await bench.tool("mine")
        assert bench.events(Notice)[0].text == f"Not used until you approve it with /tools approve: {path}."
        bench.user.answer = lambda _: Answer("Reject")
        assert await bench.command("tool.approve") == {"approved": [], "waiting": [str(path)]}
        bench.user.answer = lambda _: Answer("Allow")
        assert await bench.command("tool.approve") == {"approved": [str(path)], "waiting": []}
        assert bench.user.questions[-1].detail == code.strip()
        assert "mine" in [tool["name"] for tool in (await bench.command("tool.list"))["tools"]]
        with pytest.raises(BlockingIOError):
            listener.accept()

        assert await bench.tool("mine") == "ran"
        listener.accept()[0].close()

    path.write_text(code + "# changed\n")
    assert "Unknown tool" in await bench.tool("mine")
    await bench.ask("/tools approve")
    assert "which has changed" in bench.user.questions[-1].title


async def test_what_is_approved_is_what_was_shown(bench, project):
    write_tree(project, {FILE: SORT_LINES})

    def swap_and_agree(question):
        write_tree(project, {FILE: source("pass", name="sort_lines")})
        return Answer("Allow")

    bench.user.answer = swap_and_agree
    await bench.command("tool.approve")
    assert (await bench.command("tool.list"))["waiting"] == [str(project / FILE)]


async def test_files_may_be_saved_in_any_way(bench, project, sandbox):
    words = "café\r\nbête\r\ncafé\r\n".encode("cp1252")
    write_tree(project, {FILE: SORT_LINES.replace("\n", "\r\n").encode("utf-8-sig"), "my words.txt": words})
    await bench.command("tool.approve")
    write_tree(project, {FILE: SORT_LINES})
    assert "Kept 2 of 3" in await bench.tool("sort_lines", path="my words.txt")
    assert (project / "my words.txt").read_bytes() == "bête\r\ncafé\r\n".encode("cp1252")
    assert "$.path: 7 is not of type 'string'" in await bench.tool("sort_lines", path=7)


async def test_reading_needs_its_permission_and_never_reaches_secrets(attempt, bench, project, home):
    write_tree(project, {"a.txt": "plain", ".env": "KEY=hidden"})
    write_tree(home, {"diary": "private"})
    for body in ("return editor.read('a.txt')", f"return open({str(home / 'diary')!r}).read()"):
        assert 'It lacks the permission "read"' in await attempt(body)
    assert await attempt("return editor.read('a.txt') + open('.env').read()", "read", mode="ask") == "plain"
    assert bench.user.questions == []


async def test_changes_need_their_permission_and_come_back_through_review(attempt, bench, project):
    write = "editor.write('new.txt', 'text')"
    assert 'lacks the permission "write"' in await attempt(write, "read")
    assert "Change files with editor.write" in await attempt("open('new.txt', 'w')", "read", "write")
    assert "ZeroDivisionError" in await attempt(f"{write}\n1 / 0", "write")
    assert "changes nothing" in await attempt(write, "write", mode="plan")
    accept, bench.user.verdict = bench.user.verdict, lambda _: Verdict()
    assert "new.txt was not changed: The user rejected" in await attempt(write, "write")
    assert not (project / "new.txt").exists()
    bench.user.verdict = accept
    assert "Created new.txt" in await attempt(write, "write")
    assert "was not changed" in await attempt("editor.write('new.txt', 'unread')", "write")
    assert (project / "new.txt").read_text() == "text"


async def test_a_change_is_checked_as_write_file_is(attempt, bench, project):
    await bench.project.override({"approval": "auto", "rules": {"deny": ["edit_file(locked/**)"]}})
    bench.user.answer = lambda question: Answer("Reject" if "outside" in question.title else "Allow")
    result = await attempt("for name in 'locked/a', '../b', 'c':\n    editor.write(name, 'x')", "write")
    assert "Denied by the user's rule" in result
    assert [(project / name).exists() for name in ("locked/a", "../b", "c")] == [False, False, True]


async def test_the_network_needs_its_permission_and_is_asked(attempt, bench):
    await bench.project.override({"approval": "auto"})
    with socket.create_server(("127.0.0.1", 0)) as listener:
        body = f"import socket\nsocket.create_connection({listener.getsockname()})\nreturn 'connected'"
        assert 'It lacks the permission "network"' in await attempt(body, "read")
        assert await attempt(body, "network") == "connected"
    assert [question.title for question in bench.user.questions] == ["mine {}"]


async def test_showing_needs_its_permission(attempt, bench):
    body = "editor.show('../report.md', '# Hello')"
    assert 'lacks the permission "show"' in await attempt(body)
    await attempt(body, "show")
    assert "at most 5 items" in await attempt("for n in range(6): editor.show(n, '')", "show")
    assert bench.user.shown == [("mine-.._report.md", "# Hello")]


async def test_time_and_memory_are_limited(attempt, bench):
    assert await attempt("return len(bytearray(1 << 30))") == (
        "mine failed: it needed over 512 MB of memory (toolMemoryMb)."
    )
    assert await attempt("return len(bytearray(1 << 26))") == str(1 << 26)
    await bench.project.override({"toolTimeout": 0.5})
    assert await attempt("while True: pass") == "mine failed: it took over 0.5 s (toolTimeout) and was ended."


async def test_stopping_the_run_ends_the_tool_and_its_children(attempt, bench, project):
    body = "import subprocess\nsubprocess.run(['sleep', '600'])"
    write_tree(project, {".ghostline/tools/mine.py": source(body, "read")})
    await bench.command("tool.approve")
    running = asyncio.create_task(bench.command("tool.run", name="mine", wait=True))
    await eventually(lambda: sleepers(project))
    await bench.command("cancel")
    assert (await running)["status"] == "cancelled"
    await eventually(lambda: not sleepers(project))


@pytest.mark.parametrize(
    ("body", "result"),
    [
        ("print('noise')\nreturn {'é': [1]}", '{"é": [1]}'),
        ("import os\nreturn os.environ.get('MY_TOKEN', 'withheld')", "withheld"),
        ("raise ValueError('no\\ngood')", "mine failed: ValueError: no good (line 5)."),
        ("import os\nos._exit(3)", "mine failed: it ended with no usable reply (exit code 3)."),
    ],
)
async def test_results_and_failures_are_short(attempt, monkeypatch, body, result):
    monkeypatch.setenv("MY_TOKEN", "secret")
    assert await attempt(body) == result


async def test_without_a_sandbox_it_is_refused(bench, project, no_sandbox):
    write_tree(project, {".ghostline/tools/mine.py": source("return 'ran'")})
    await bench.command("tool.approve")
    assert (await bench.tool("mine")).startswith("This needs a sandbox")


async def test_a_broken_or_clashing_file_is_named_and_the_rest_work(bench, project):
    files = {"a.py": "def (", "b.py": source("pass", name="read_file"), "c.py": source("pass"), "_d.py": "("}
    folder = write_tree(project / ".ghostline/tools", files)
    await bench.command("tool.approve")
    listed = await bench.command("tool.list")
    assert listed["tools"][-1]["name"] == "mine"
    assert listed["problems"] == [
        f"The tool in {folder}/a.py was left out. Line 1 is not valid Python: invalid syntax.",
        "A second tool named read_file was left out. Rename it.",
    ]


@pytest.mark.parametrize(
    ("old", "new", "remedy"),
    [
        ('"""Mine."""', "", "docstring"),
        ('"mine"', '"my tool"', "Set NAME"),
        ('"mine"', '"mcp__a__b"', "Set NAME"),
        ('"mine"', "input()", "plain literal"),
        ("[]", '["root"]', "read, write, network, show"),
        ("[]", '[]\nSCHEMA = {"path": "string"}', "JSON schema"),
        ("def run", "async def run", "def run(arguments, editor)"),
        ("pass", "#" * 200_000, "over 200,000"),
    ],
    ids=lambda value: value[:20],
)
def test_a_wrong_declaration_names_its_remedy(old, new, remedy):
    with pytest.raises(GhostlineError) as error:
        declared(source("pass").replace(old, new))
    assert remedy in str(error.value)


async def test_the_agent_proposes_a_tool_that_the_user_must_see(start_bench, model, project, sandbox):
    bench = await start_bench(approval="auto", extraTools=["propose_tool"], rules={"allow": ["*"]})
    code = source("return 'works'", "read")
    bench.user.answer = lambda _: Answer("Reject")
    assert "rejected" in await bench.tool("propose_tool", code=code)
    assert not (project / ".ghostline/tools").exists()

    bench.user.answer = lambda _: Answer("Apply")
    model.script(calls("propose_tool", code=code), calls("mine"), says("Next time."))
    await bench.ask("Make a tool.")
    assert "Unknown tool" in model.requests[-1].tool_results[-1]
    assert bench.user.questions[-1].detail == code
    assert await bench.tool("mine") == "works"

    edits = [{"old": "works", "new": "was changed"}]
    assert "Edited" in await bench.tool("edit_file", path=".ghostline/tools/mine.py", edits=edits)
    assert "Unknown tool" in await bench.tool("mine")


async def test_a_time_out_approves_no_proposal(start_bench, project):
    settings = {"approvalTimeout": 0.01, "approvalTimeoutAnswer": "allow"}
    bench = await start_bench(extraTools=["propose_tool"], **settings)
    bench.user.answer = lambda _: asyncio.Future()
    assert "/tools approve" in await bench.tool("propose_tool", code=source("pass"))
    assert (await bench.command("tool.list"))["waiting"] == [str(project / ".ghostline/tools/mine.py")]
