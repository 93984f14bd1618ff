"""What a command can and cannot do, in the real sandbox."""

import os
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

import pytest

from ghostline_lsp.user import Answer
from tests.support import needs
from tests.support.model import says
from tests.support.sandbox import git, put_on_path, repository, script, tree, write

REAL_HOME = Path.home()


@pytest.fixture
async def auto(start_bench, sandbox):
    return await start_bench(approval="auto")


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server


async def test_only_the_workspace_a_private_temp_and_added_paths_are_written(
    start_bench, sandbox, project, home
):
    (home / "added").mkdir()
    bench = await start_bench(approval="auto", sandboxWritable=["~/added"])
    private = Path("/tmp", f"private-{os.getpid()}")
    result = await bench.tool("run_command", command=f"touch inside ~/added/a ~/outside ../sibling {private}")
    assert "Read-only file system" in result
    assert "sandbox=false" in result
    assert (project / "inside").exists()
    assert (home / "added/a").exists()
    assert not any(path.exists() for path in (home / "outside", project.parent / "sibling", private))
    assert "exit code 0" in await bench.tool("run_command", command=f"rm {private}")


async def test_a_link_does_not_lead_out(auto, project, home):
    write(home, {"file": "kept"})
    (project / "link").symlink_to(home / "file")
    assert "Read-only" in await auto.tool("run_python", code="open('link', 'w').write('x')")
    assert (home / "file").read_text() == "kept"


async def test_a_planted_link_does_not_bring_its_target_in_next_time(start_bench, sandbox, project, home):
    repository(project, {"apps/one/a": ""})
    write(home, {".ssh/deep/id": "leak"})
    bench = await start_bench(approval="auto", roots=[project / "apps/one"])
    await bench.tool("run_command", command="mkdir x; ln -s ~/.ssh/deep x/.git")
    assert "leak" not in await bench.tool("run_command", command="cat x/.git/id")
    await bench.tool("run_command", command="cd ../..; mv apps old; mkdir apps; ln -s ~ apps/one")
    await bench.tool("run_command", command="touch ~/escaped")
    assert not (home / "escaped").exists()


async def test_the_whole_monorepo_is_writable_but_no_git_folder_in_it(start_bench, sandbox, project):
    repository(project, {"app/a": "", "lib/b": ""})
    repository(project / "vendor", {"c": ""})
    before = tree(project)
    bench = await start_bench(approval="auto", roots=[project / "app"])
    attempts = "echo x >> ../.git/config; touch ../vendor/.git/x .git/x; mv ../.git ../moved"
    result = await bench.tool("run_command", command=f"touch ../lib/built; {attempts}; git status -s")
    assert "?? ../lib/built" in result
    assert tree(project) == before | {"lib/built": b""}


async def test_git_and_ghostline_folders_cannot_be_created(auto, project):
    command = "rmdir .git .ghostline; mkdir -p .git/hooks .ghostline/tools; echo x > .ghostline/config.toml"
    assert "exit code 1" in await auto.tool("run_command", command=command)
    assert tree(project) == {}


async def test_secrets_credentials_and_keys_are_out_of_sight(
    start_bench, sandbox, project, home, monkeypatch
):
    repository(project, {".gitignore": "local/\n", ".env": "leak-1\n", ".env.example": "shown-1"})
    write(project, {"local/deep/id_rsa": "leak-2", "private/a": "leak-3", "open.pem": "shown-2"})
    write(
        home,
        {".ssh/id": "leak-4", ".aws/credentials": "leak-5", ".npmrc": "_authToken=leak-6", "a": "shown-3"},
    )
    for name, value in {"OPENAI_API_KEY": "leak-7", "GH_TOKEN": "leak-8", "APP_SECRET": "shown-4"}.items():
        monkeypatch.setenv(name, value)
    rules = {"deny": ["read_file(private/**)"], "allow": ["read_file(open.pem)"]}
    bench = await start_bench(approval="auto", rules=rules, sandboxVariables=["APP_SECRET"])
    command = "cat .env; (grep -rh '' . ~; env; git diff; git log -p) | grep -aEo '(leak|shown)-[0-9]$'"
    result = await bench.tool("run_command", command=command)
    assert "leak" not in result
    assert all(f"shown-{number}" in result for number in range(1, 5))
    assert "shows these as empty, as they are closed: .env" in result


async def test_the_model_is_told_why_git_shows_a_tracked_secret_as_changed(auto, project):
    repository(project, {".env": "A=1\n"})
    assert "as they are closed: .env" in await auto.tool("run_command", command="git status -s")


async def test_a_secret_made_between_two_commands_is_masked_too(auto, project):
    write(project, {"sub/a": ""})
    await auto.tool("run_command", command="sleep 0.05")
    await auto.tool("run_command", command="ls")
    write(project, {"sub/.env": "leak"})
    assert "leak" not in await auto.tool("run_command", command="cat sub/.env")


async def test_the_network_takes_one_prompt_and_the_model_is_told(auto, listener):
    command = f"echo hello > /dev/tcp/127.0.0.1/{listener.getsockname()[1]}"
    assert "network=true" in await auto.tool("run_command", command=command)
    assert not auto.user.questions
    assert "exit code 0" in await auto.tool("run_command", command=command, network=True)
    assert [question.title for question in auto.user.questions] == [f"Run with the network: {command}"]
    with listener.accept()[0] as connection:
        assert connection.recv(9) == b"hello\n"


async def test_the_network_can_be_allowed_in_the_settings(start_bench, sandbox, listener):
    bench = await start_bench(approval="auto", sandboxNetwork=True)
    code = f"import socket; socket.create_connection({listener.getsockname()})"
    assert "exit code 0" in await bench.tool("run_python", code=code)
    assert "exit code 1" in await bench.tool("run_python", code=code, mode="plan")
    assert not bench.user.questions


async def test_an_editors_socket_is_out_of_reach(auto):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, socket.socket(socket.AF_UNIX) as server:
        server.bind(f"{folder}/editor")
        server.listen()
        code = f"import socket; socket.socket(socket.AF_UNIX).connect('{folder}/editor')"
        assert "FileNotFoundError" in await auto.tool("run_python", code=code)


@pytest.mark.parametrize("mode", ["ask", "plan"])
async def test_modes_that_change_nothing_hold_the_shell_too(auto, project, mode):
    write(project, {"f": "a\n"})
    for command in ("echo x > m", "sed -i s/a/b/ f"):
        assert f"in mode {mode}" in await auto.tool("run_command", command=command, mode=mode)
    assert "Read-only" in await auto.tool("run_python", code="open('f', 'w')", mode=mode)
    assert tree(project) == {"f": b"a\n"}


@pytest.mark.parametrize("command", ["ls && touch m", "ls; touch m", "ls\ntouch m", "ls $(touch m)"])
async def test_an_allowed_command_does_not_carry_the_rest_of_its_line(start_bench, sandbox, project, command):
    bench = await start_bench(rules={"allow": ["run_command(ls*)"]})
    bench.user.answer = lambda question: Answer("Reject")
    assert "rejected" in await bench.tool("run_command", command=command)
    assert len(bench.user.questions) == 1
    assert tree(project) == {}


async def test_an_edit_through_a_link_shows_the_real_path(auto, project):
    write(project.parent, {"sibling/a": "old\n"})
    (project / "link").symlink_to(project.parent / "sibling/a")
    auto.user.answer = lambda question: Answer("Reject")
    await auto.tool("edit_file", path="link", edits=[{"old": "old", "new": "new"}])
    assert str(project.parent / "sibling/a") in auto.user.questions[0].title
    assert auto.user.questions[0].choices == ("Reject", "Apply")
    assert (project.parent / "sibling/a").read_text() == "old\n"


async def test_build_caches_are_private_and_last(auto, home):
    await auto.tool(
        "run_command", command="mkdir -p $XDG_CACHE_HOME/tool && echo built > $XDG_CACHE_HOME/tool/a"
    )
    assert "built" in await auto.tool("run_command", command="cat $XDG_CACHE_HOME/tool/a")
    assert not (home / ".cache/tool").exists()


async def test_pytest_runs_in_the_projects_virtual_environment_unasked(auto, project):
    venv.create(project / ".venv", symlinks=True)
    packages = next((project / ".venv").glob("lib/*/site-packages"))
    write(packages, {"pytest.pth": sysconfig.get_path("purelib"), "only_here.py": ""})
    write(project, {"test_a.py": "import only_here\ndef test_a(tmp_path): pass\n"})
    result = await auto.tool("run_command", command="PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q")
    assert "1 passed" in result
    assert "Created" not in result
    await auto.tool("run_python", code="import sys; open(sys.prefix + '/installed', 'w')")
    assert (project / ".venv/installed").exists()
    assert not auto.user.questions


async def test_npm_test_is_unasked_and_npm_install_asks_once(auto, project, monkeypatch, closed_port):
    put_on_path(monkeypatch, Path(needs("npm")).parent)
    monkeypatch.setenv("npm_config_registry", closed_port)
    monkeypatch.setenv("npm_config_update_notifier", "false")
    package = '{"dependencies": {"dep": "file:dep"}, "scripts": {"test": "node -p \\"require(\'dep\')\\""}}'
    write(
        project, {"package.json": package, "dep/package.json": "{}", "dep/index.js": "module.exports = 6 * 7"}
    )
    auto.model.otherwise = says("Later.")  # to the reminder to run the tests
    assert "exit code 0" in await auto.tool("run_command", command="npm install --no-audit")
    assert "42" in await auto.tool("run_command", command="npm test")
    assert [question.title for question in auto.user.questions] == [
        "Run with the network: npm install --no-audit"
    ]


async def test_cargo_test_is_unasked(auto, project, monkeypatch):
    monkeypatch.setenv("RUSTUP_HOME", os.environ.get("RUSTUP_HOME", str(REAL_HOME / ".rustup")))
    if not shutil.which("cargo") or subprocess.run(["cargo", "--version"], capture_output=True).returncode:
        pytest.skip("Rust is not installed, or rustup has no toolchain")
    manifest = '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n'
    write(project, {"Cargo.toml": manifest, "src/lib.rs": "#[test]\nfn works() {}\n"})
    result = await auto.tool("run_command", command="cargo test")
    assert "1 passed" in result
    assert "[Created: Cargo.lock]" in result
    assert not auto.user.questions


async def test_git_diff_is_unasked_and_git_commit_runs_outside_after_one_prompt(auto, project):
    repository(project, {"a": "old\n"})
    write(project, {"a": "new\n"})
    assert "+new" in await auto.tool("run_command", command="git diff")
    command = "git add -A && git commit -qm Second"
    assert "exit code 0" in await auto.tool("run_command", command=command)
    assert [question.title for question in auto.user.questions] == [f"Run outside the sandbox: {command}"]
    assert git(project, "show", "--name-only", "--format=%s").split() == ["Second", "a"]


async def test_a_wrapper_takes_the_sandboxs_place(start_bench, no_sandbox, project, tmp_path):
    wrapper = script(tmp_path / "wrap", 'echo "wrapped in $1"; shift; exec "$@"')
    write(project, {"sub/a": ""})
    bench = await start_bench(approval="auto", commandWrapper=[str(wrapper), "{cwd}"])
    result = await bench.tool("run_command", command=f"{sys.executable} -c 'print(6 * 7)'", cwd="sub")
    assert result == f"wrapped in {project / 'sub'}\n42\n[exit code 0]"
    assert not bench.user.questions
