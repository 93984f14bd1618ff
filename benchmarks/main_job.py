"""The main job in each plugin, on a clone of a real Python repository that is tested with pytest.

In one run the scripted model adds a module and its test, edits the package's `__init__.py` and its largest
module, and runs the tests. The user types in that module after the model has read it, and again while its
edit is on the way. Every file of the clone must then hold exactly what was meant, and after undo exactly what
it held before, but for the typing. The new test needs both edits, one of which is unsaved when it runs.
"""

import argparse
import shlex
import subprocess
import sys
import time
from pathlib import Path
from threading import Event

from benchmarks.setting import scratch
from tests.editors.clients import CLIENTS
from tests.editors.clients.base import soon
from tests.support import call, calls, says
from tests.support.machine import PATIENCE

MODULE = '''"""Shouting."""

import unicodedata


def shout(text):
    return unicodedata.normalize("NFC", text).upper() + " 📣"
'''
TEST = """import {package}
from {package}.{largest} import _whisper


def test_shout():
    assert {package}.shout(_whisper("Hé")) == "HÉ 📣"
"""
WHISPER = "\n\ndef _whisper(text):\n    return text.lower()\n"
TYPED = ["# typed after the read", "# typed across the edit"]


def files_of(project):
    found = (path for path in project.rglob("*") if ".git" not in path.parts and path.is_file())
    return {path: path.read_bytes() for path in found}


def expect_files(project, meant, when):
    if not soon(lambda: files_of(project) == meant, 10):
        found = files_of(project)
        wrong = [str(path) for path in found.keys() | meant.keys() if found.get(path) != meant.get(path)]
        raise AssertionError(f"{when}, these are wrong: {', '.join(sorted(wrong))}")


def package_in(project):
    for path in [*sorted(project.glob("src/*/__init__.py")), *sorted(project.glob("*/__init__.py"))]:
        if not path.parent.name.startswith("test"):
            return path.parent
    raise SystemExit("The repository has no Python package, at its top or in src/.")


def do_the_job(client, own_tests):
    project, model, original = client.project, client.model, files_of(client.project)
    package = package_in(project)
    index = package / "__init__.py"
    largest = max(set(package.glob("*.py")) - {index}, key=lambda path: len(original[path]))
    new = {
        package / "shouting.py": MODULE,
        project / "tests" / "test_shouting.py": TEST.format(package=package.name, largest=largest.stem),
    }
    exported = original[index].decode() + "from .shouting import shout as shout\n"
    text = original[largest].decode()
    middle = next(line for line in text.splitlines(True) if line.startswith("def ") and text.count(line) == 1)
    end = text[-400:]
    edits = [{"old": middle, "new": f"# Reviewed.\n{middle}"}, {"old": end, "new": end + WHISPER}]
    pytest = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", "tests/test_shouting.py"]
    variables = ["PYTEST_DISABLE_PLUGIN_AUTOLOAD=1", f"PYTHONPATH={package.parent}"]
    command = shlex.join(["env", *variables, *pytest, *own_tests])
    model.script(
        calls(*(call("write_file", path=str(path), content=content) for path, content in new.items())),
        calls(call("read_file", path=str(index)), call("read_file", path=str(largest))),
        calls("edit_file", path=str(largest), edits=edits, hold=(typed := Event())),
        calls("write_file", path=str(index), content=exported),
        calls("run_command", command=command),
        says("It shouts now."),
    )

    client.relay.quiet = False
    client.open(largest)
    running = client.relay.start("ask", prompt="Add shout(), with a test.", uri=largest.as_uri(), wait=True)
    client.until(lambda: len(model.requests) == 3)
    client.type(largest, 0, TYPED[0])
    client.relay.before_edit = lambda: client.type(largest, 1, TYPED[1])
    typed.set()
    run = running.result(10 * PATIENCE)
    tested = model.requests[-1].tool_results[-1]
    assert run["status"] == "done" and " passed" in tested and " failed" not in tested, (run, tested)

    typing = "".join(f"{line}\n" for line in TYPED)
    changed = {path: content.encode() for path, content in (new | {index: exported}).items()}
    expect_files(project, original | changed, "before the user saves")
    client.save(largest)
    changed[largest] = (typing + text.replace(middle, edits[0]["new"]) + WHISPER).encode()
    expect_files(project, original | changed, "after the run")

    report = client.relay.execute("undo", runId=run["runId"])
    assert not report["problems"], report
    expect_files(project, original | {largest: (typing + text).encode()}, "after undo")
    summary = next(line for line in reversed(tested.splitlines()) if " passed" in line)
    return f"{len(original)} files exact after the run and after undo. The tests said: {summary}"


def main() -> None:
    plugins = [name for name, client in CLIENTS.items() if client.has_plugin]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path, help="a git repository on this machine; it is not changed")
    parser.add_argument("--clients", nargs="+", choices=plugins, default=plugins)
    parser.add_argument("--tests", nargs="+", default=[], help="tests of its own to run with the new one")
    options = parser.parse_args()
    for name in options.clients:
        with scratch() as (project, model):
            subprocess.run(["git", "clone", "-q", options.repository.resolve(), project], check=True)
            with CLIENTS[name](project, model, contextTokens=200_000) as client:
                start = time.monotonic()
                print(f"{name}: {do_the_job(client, options.tests)} ({time.monotonic() - start:.0f} s)")


if __name__ == "__main__":
    main()
