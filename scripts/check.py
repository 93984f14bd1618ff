"""Set up, then run every check and test.

`--coverage` measures the tests' coverage instead. Any other arguments go to pytest, which then runs alone.
"""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from environment import REPO, prepare

TOOLS = Path(os.environ.get("GHOSTLINE_DEV_TOOLS") or Path.home() / ".cache" / "ghostline-dev")
FROM_CONDA_FORGE = {
    "editors": ["nvim>=0.11", "emacs>=29", "helix", "ripgrep", "stylua", "uv"],
    "vscode": ["code-server", "nodejs=22"],
    "ollama": ["ollama=0.24.0=cpu*"],
    "llama": ["llama.cpp=9222=cpu*"],  # Apart from Ollama, which crashes on this one's libggml.
    "oldest-nvim": ["nvim=0.11"],
    "newest-python": ["python"],
}
FROM_NPM = {"pyright": "pyright@1.1", "mcp": "@modelcontextprotocol/server-everything@2026.8.31"}
WORKERS = 4
"""Enough to keep two cores busy, as many tests wait for an editor."""
PYTEST = ("pytest", "--quiet", f"--numprocesses={WORKERS}", "--dist=loadgroup")
ON_NEWEST_PYTHON = ("tests/server", "tests/terminal")
"""These depend most on asyncio's behaviour, which changes between Python versions."""
OTHER_PLATFORMS = ("win32", "darwin")
CLIENTS = {"nvim": ["stylua", "luacheck"], "emacs": ["emacs"], "vscode": ["npm"]}
"""The programs that each client's `check` needs."""


def install_programs() -> None:
    conda = next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])), None)
    for name, packages in FROM_CONDA_FORGE.items():
        if (TOOLS / name / "conda-meta").exists():
            continue
        if conda is None:
            print(f"Without micromamba, mamba or conda, these must be on the PATH: {' '.join(packages)}")
            continue
        print(f"Installing {' '.join(packages)} into {TOOLS / name}", flush=True)
        create = ["create", "--quiet", "--yes", "--override-channels", "--channel", "conda-forge", "--prefix"]
        if subprocess.run([conda, *create, TOOLS / name, *packages], check=False).returncode:
            shutil.rmtree(TOOLS / name, ignore_errors=True)


def install_from_npm() -> None:
    for name, package in FROM_NPM.items():
        if not (TOOLS / name).exists() and (npm := shutil.which("npm")):
            print(f"Installing {package} into {TOOLS / name}", flush=True)
            install = [npm, "install", "--silent", "--global", "--prefix", str(TOOLS / name), package]
            if subprocess.run(install, check=False).returncode:
                shutil.rmtree(TOOLS / name, ignore_errors=True)


def passes(*command: str, live: bool = False) -> bool:
    """Unless `live`, its output is printed at the end in one piece, since other checks run beside it."""
    heading, started = f"\n$ {' '.join(command)}\n", time.monotonic()
    if live:
        print(heading, end="", flush=True)
    output = None if live else subprocess.PIPE
    done = subprocess.run(
        command, cwd=REPO, check=False, stdout=output, stderr=subprocess.STDOUT, errors="replace"
    )
    verdict = f"{'FAILED' if done.returncode else 'ok'} in {time.monotonic() - started:.0f} s\n"
    print(verdict if live else heading + done.stdout + verdict, end="", flush=True)
    return not done.returncode


def client_passes(client: str) -> bool:
    if missing := [program for program in CLIENTS[client] if not shutil.which(program)]:
        print(f"\neditors/{client} was not checked: {', '.join(missing)} not installed.")
        return not os.environ.get("CI")
    return passes("sh", f"editors/{client}/check")


def prepare_newest_python() -> Callable[[], bool]:
    """Returns the check that runs the tests on it."""
    python = TOOLS / "newest-python" / ("python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        print("\nThe newest Python is not tested: it is not installed.")
        return lambda: not os.environ.get("CI")
    try:
        programs = prepare(".venv-newest", "[test]", python)
    except SystemExit as failure:  # the other checks' results are still wanted
        print(failure)
        return lambda: False
    return partial(passes, str(programs / "python"), "-m", *PYTEST, *ON_NEWEST_PYTHON, live=True)


def mypy_passes_for(platform: str) -> bool:
    # A cache of its own, or each platform would throw away the last one's.
    return passes("mypy", f"--platform={platform}", f"--cache-dir=.mypy_cache/{platform}")


def main(arguments: list[str]) -> int:
    programs = prepare(".venv", "[dev]")
    install_programs()
    folders = [programs, TOOLS / "editors" / "bin", TOOLS / "vscode" / "bin"]
    os.environ["PATH"] = os.pathsep.join([*map(str, folders), os.environ["PATH"]])
    install_from_npm()
    if arguments == ["--coverage"]:
        steps = ["erase"], ["run", "-m", *PYTEST], ["combine", "--quiet"], ["report"]
        return sum(not passes("coverage", *step, live=True) for step in steps)
    if arguments:
        return int(not passes("pytest", *arguments, live=True))
    with ThreadPoolExecutor(WORKERS) as pool:
        newest = pool.submit(prepare_newest_python)
        checks = {
            "ruff check": pool.submit(passes, "ruff", "check"),
            "ruff format": pool.submit(passes, "ruff", "format", "--check"),
            "mypy": pool.submit(passes, "mypy"),
            **{f"mypy for {name}": pool.submit(mypy_passes_for, name) for name in OTHER_PLATFORMS},
            "import-linter": pool.submit(passes, "lint-imports"),
            **{f"editors/{client}": pool.submit(client_passes, client) for client in CLIENTS},
        }
    results = {name: check.result() for name, check in checks.items()}
    results["pytest"] = passes(*PYTEST, live=True)
    results["pytest on the newest Python"] = newest.result()()
    failed = [name for name, passed in results.items() if not passed]
    print(f"\nFailed: {', '.join(failed)}" if failed else "\nEverything passed.")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
