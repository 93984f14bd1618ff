"""No ordinary step gets a command or a tool past a guard, in the real sandbox."""

import os

import pytest

from ghostline_lsp.events import Notice
from ghostline_lsp.user import Answer
from tests.support import says
from tests.support.sandbox import git, put_on_path, repository, script, tree, write

CLOSED = {"deny": ["read_file(config/prod/**)"]}
FILES = {
    "config/prod/db.yml": "leak",
    "config/.env": "leak",
    "config/a/b/c/.env": "leak",
    "config/open": "shown",
}


@pytest.fixture
def start(start_bench, sandbox):
    return lambda **settings: start_bench(approval="auto", **settings)


@pytest.fixture
def marker(tmp_path):
    return tmp_path / "it-ran"


async def run(bench, command, **more):
    return await bench.tool("run_command", command=command, **more)


def warnings(bench):
    return " ".join(notice.text for notice in bench.events(Notice))


@pytest.mark.parametrize(
    "step",
    [
        "touch config/pyvenv.cfg",
        "touch config/a/CACHEDIR.TAG config/CACHEDIR.TAG",
        "echo config > .gitignore",
        "mv config conf",
        "mkdir node_modules; mv config/a node_modules",
        "chmod 000 config",
        "ln config/.env hard; cp -r config copy",
    ],
)
async def test_nothing_that_a_command_does_lifts_a_mask_even_after_a_restart(start, project, step):
    repository(project, {"a": ""})
    write(project, FILES)
    await run(await start(rules=CLOSED), step)
    result = await run(await start(rules=CLOSED), "chmod 755 config; grep -rh --exclude-dir=.git '' .")
    assert "leak" not in result
    assert "shown" in result or (os.getuid() and "chmod" in step)


async def test_a_folder_that_cannot_move_still_lets_its_files_move(start, project):
    write(project, FILES)
    bench = await start(rules=CLOSED)
    assert "cannot move or remove config" in await run(bench, "mv config conf")
    assert "exit code 0" in await bench.tool(
        "run_python", code="import os; os.rename('config/open', 'moved')"
    )


async def test_a_rule_masks_what_it_names_in_generated_folders_and_outside_the_workspace(
    start, project, home
):
    write(project, {"node_modules/ours/key.txt": "leak", "bin/tool": "leak"})
    write(home, {"notes/a.md": "leak", "notes/b.txt": "shown"})
    rules = ["read_file(node_modules/ours/**)", "read_file(~/notes/*.md)", "read_file(/bin/**)"]
    result = await run(await start(rules={"deny": rules}), "/bin/cat node_modules/ours/* ~/notes/* bin/*")
    assert "leak" not in result
    assert "shown" in result


@pytest.mark.parametrize(
    ("rules", "old", "new", "outcome"),
    [
        (CLOSED, "config", "conf", "Denied"),
        ({"deny": ["edit_file(config/prod/*.yml)"]}, "config", "conf", "Denied"),
        ({"deny": ["edit_file(live/prod/**)"]}, "config", "live", "Denied"),
        ({"ask": ["read_file(config/open)"]}, "config/open", "moved", "rejected"),
        ({}, "config", "node_modules/config", "rejected"),
        ({}, ".aws", "aws", "rejected"),
    ],
)
async def test_renaming_what_holds_a_guarded_path_is_refused_or_asked(
    start, project, rules, old, new, outcome
):
    write(project, FILES | {".aws/credentials": "leak"})
    before, bench = tree(project), await start(rules=rules)
    bench.user.answer = lambda question: Answer()
    assert outcome in await bench.tool("rename_file", old_path=old, new_path=new)
    assert tree(project) == before


@pytest.mark.parametrize("kind", ["deny", "ask"])
async def test_what_a_rule_keeps_from_edits_is_read_only_to_commands(start, project, kind):
    write(project, {"db/migrations/1.sql": "a\n", "uv.lock": "a\n", "db/free": "a\n"})
    before = tree(project)
    bench = await start(rules={kind: ["edit_file(db/migrations/**)", "write_file(*.{lock,pin})"]})
    attempts = "echo b > db/migrations/1.sql; touch db/migrations/2.sql; rm uv.lock; mv db other"
    result = await run(bench, f"{attempts}; echo b > db/free; cat db/migrations/1.sql")
    assert "rules keep commands from writing db/migrations" in result
    assert tree(project) == before | {"db/free": b"b\n"}


async def test_more_locked_files_than_can_be_mounted_stay_locked(start, project):
    write(project, {f"many/{number}.sql": "" for number in range(600)})
    bench = await start(rules={"deny": ["edit_file(*.sql)"]})
    assert "Created: free" in await run(bench, "echo b > many/599.sql; touch free")
    assert (project / "many/599.sql").read_text() == ""


async def test_what_runs_outside_the_sandbox_is_not_a_program_that_a_command_wrote(
    start, project, home, marker, monkeypatch
):
    repository(project, {".gitignore": ".venv\n"})
    write(project, {".venv/pyvenv.cfg": "", ".venv/bin/python": "", "new": "text"})
    write(home, {"tools/a": ""})
    put_on_path(monkeypatch, project / ".venv/bin")
    put_on_path(monkeypatch, home / "tools")
    bench = await start(sandboxWritable=["~/tools"])
    planted = script(project / "planted", f"touch {marker}")
    await run(
        bench, f"for p in git rg bwrap bash; do cp {planted} .venv/bin/$p; cp {planted} ~/tools/$p; done"
    )
    put_on_path(monkeypatch, project)  # With another PATH, bubblewrap is looked for again.
    await run(bench, "git add new")
    await bench.tool("search_code", query="text")
    bench.model.script(says("Fine."))
    await bench.ask("Review @diff")
    assert not marker.exists()
    monkeypatch.setenv("PATH", os.environ["PATH"].split(os.pathsep, 3)[3])
    assert git(project, "diff", "--cached", "--name-only") == "new\n"


@pytest.mark.parametrize(
    "key", ["filter.a=b.clean", "filter.a=b.process", "core.fsmonitor", "hook", "submodule"]
)
async def test_nothing_that_a_repository_configures_runs_unasked(start_bench, project, tmp_path, marker, key):
    files = {".gitattributes": "* filter=a=b\n", "a": "old\n", "same": "same\n"}
    repository(project / "sub", files)
    repository(project, files)
    program = str(script(tmp_path / "program", f"touch {marker}"))
    if key == "hook":
        script(project / ".git/hooks/post-index-change", program)
    elif key == "submodule":
        git(project / "sub", "config", "filter.a=b.clean", program)
    else:
        git(project, "config", key, program)
    write(project, {"a": "new\n", "sub/a": "new\n"})
    os.utime(project / "same", (1, 1))
    bench = await start_bench(sandbox="off")
    bench.user.answer = lambda question: Answer()
    bench.model.script(says("Fine."))
    await bench.ask("Review @diff")
    assert "+new" in bench.model.requests[-1].text
    await run(bench, "git diff")
    await run(bench, "cd sub && git status")
    assert not marker.exists()


async def test_the_rules_and_instructions_at_the_top_hold_in_a_folder_below(start, project):
    settings = """
        model = "other"
        rules.allow = ["read_file(.env)"]
        rules.deny = ["read_file(packages/web/private/**)", "read_file(/docs)", "edit_file(*.{sql,lock})"]
    """
    files = {
        ".ghostline/config.toml": settings,
        "AGENTS.md": "From the top.",
        "packages/AGENTS.md": "Between.",
    }
    repository(project, files | {"docs/a": "leak"})
    web = project / "packages/web"
    write(web, {"AGENTS.md": "Nearest.", "private/a": "leak", "docs/a": "shown", ".env": "leak"})
    bench = await start(roots=[web])
    assert "Denied" in await bench.tool("read_file", path="private/a")
    text = bench.model.requests[0].text
    assert text.index("From the top.") < text.index("Between.") < text.index("Nearest.")
    assert "Denied" in await bench.tool("write_file", path="a.sql", content="")
    result = await run(bench, "cat private/a ../../docs/a docs/a .env")
    assert "shown" in result
    assert "leak" not in result
    assert "the one opened: model, rules.allow" in warnings(bench)


async def test_a_rule_that_cannot_match_is_a_warning_in_the_chat_once(start_bench):
    bench = await start_bench(
        rules={"deny": ["read_fle(private/**)", "fetch_page(a.test)", "search_symbols"]}
    )
    for _ in range(2):
        await bench.tool("list_directory", path=".")
    assert warnings(bench) == (
        "The deny rule read_fle(private/**) does nothing: no tool has that name here. "
        "The closest is read_file."
    )


def test_and_in_doctor(shell, project):
    write(project, {".ghostline/config.toml": 'rules.deny = ["read_fle(private/**)"]'})
    assert "The closest is read_file." in " ".join(shell("doctor").stdout.split())
