"""What a change of many files costs the user in each plugin, beside a second language server.

On a clone of a Python repository, the user allows sandboxed commands once, and leaves a line half typed. The
scripted model then renames a symbol in every file that has it, and runs the tests. The questions of that run
are counted. The user keeps everything with real keys, and saves the file that they typed in. Every file must
then hold exactly what was meant. The defaults are for Click, where the symbol is in 11 files.
"""

import argparse
import json
import shlex
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.main_job import expect_files, files_of, package_in
from benchmarks.setting import scratch
from ghostline_lsp.settings import Settings
from tests.editors.clients.base import quoted
from tests.editors.clients.language_servers import beside, command_of
from tests.editors.vscode import EXTENSION
from tests.support import call, calls, says
from tests.support.machine import PATIENCE

HALF_TYPED = "def half"
WAIT = Settings().diagnostics_wait
"""The drivers turn the wait for checkers off, and here it counts."""
KEEP_ALL = {"neovim": ["g", "A"], "emacs": ["C-c", "g", "y"], "vscode": ["Shift+Alt+y"]}
HAS_DIAGNOSTICS = {
    "neovim": lambda client: client.lua("return #vim.diagnostic.get(0) > 0"),
    "emacs": lambda client: client.lisp("(progn (set-buffer (window-buffer)) (consp (flymake-diagnostics)))"),
    "vscode": lambda client: client.js("return vscode.languages.getDiagnostics().some(([, all]) => all[0])"),
}


def start_in_vscode(client, server):
    """As an extension for Python would."""
    command, *arguments = command_of(server)
    client.js(f"""
        const library = require("module").createRequire({quoted(EXTENSION / "package.json")});
        const {{ LanguageClient }} = library("vscode-languageclient/node");
        const program = {json.dumps({"command": command, "args": arguments})};
        await new LanguageClient("other", program, {{ documentSelector: ["python"] }}).start()""")


def run(client, *replies):
    """The questions that it asked."""
    client.relay.questions.clear()
    client.model.script(*replies, says("Done."))
    ended = client.relay.start("ask", prompt="Rename it.", wait=True).result(10 * PATIENCE)
    assert ended["status"] == "done", ended
    return client.relay.questions


def rename(name, client, options):
    project, original = client.project, files_of(client.project)
    old, new = options.symbol, f"{options.symbol}_renamed"
    paths = sorted(path for path, data in original.items() if old.encode() in data)
    package = package_in(project)
    typed_in = min((path for path in paths if path.parent == package), key=lambda path: len(original[path]))
    client.relay.quiet, client.relay.option = False, "commands"
    assert len(run(client, calls("run_command", command="make --version"))) == 1, "is there no sandbox?"
    client.relay.option = None
    if name == "vscode":
        start_in_vscode(client, options.server)
    client.type(typed_in, 0, HALF_TYPED)
    client.until(lambda: HAS_DIAGNOSTICS[name](client))

    edit = [{"old": old, "new": new, "all": True}]
    pytest = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", *options.tests]
    command = shlex.join(["env", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1", f"PYTHONPATH={package.parent}", *pytest])
    start = time.monotonic()
    edits = calls(*(call("edit_file", path=str(path), edits=edit) for path in paths))
    questions = run(client, edits, calls("run_command", command=command))
    seconds, tested = time.monotonic() - start, client.model.requests[-1].tool_results[-1]
    assert " passed" in tested and " failed" not in tested, tested

    hunks = len(client.relay.execute("hunks.list"))
    for key in KEEP_ALL[name]:
        client.editor.press(key)
    client.until(lambda: not client.relay.execute("hunks.list"))
    client.save(typed_in)
    meant = {path: original[path].replace(old.encode(), new.encode()) for path in paths}
    meant[typed_in] = f"{HALF_TYPED}\n".encode() + meant[typed_in]
    expect_files(project, original | meant, "after keeping all")
    return (
        f"{len(paths)} files, {hunks} hunks and a test run in {seconds:.1f} s. "
        f"Answers needed: {len(questions)}. Keys to keep all: {len(KEEP_ALL[name])}."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path, help="a git repository on this machine; it is not changed")
    parser.add_argument("--clients", nargs="+", choices=KEEP_ALL, default=list(KEEP_ALL))
    parser.add_argument("--server", choices=["pyright", "ty"], default="pyright")
    parser.add_argument("--symbol", default="get_current_context")
    parser.add_argument("--tests", nargs="+", default=["tests/test_context.py"])
    options = parser.parse_args()
    for name in options.clients:
        with scratch() as (project, model):
            subprocess.run(["git", "clone", "-q", options.repository.resolve(), project], check=True)
            settings = {"approval": "write", "contextTokens": 200_000, "diagnosticsWait": WAIT}
            with beside(name, options.server)(project, model, **settings) as client:
                print(f"{name}: {rename(name, client, options)}")


if __name__ == "__main__":
    main()
