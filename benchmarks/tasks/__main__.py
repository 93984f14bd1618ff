"""Run small coding tasks through the language server, and score the configured model on them."""

import argparse
import asyncio
import json
import shutil
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pygls.exceptions import JsonRpcException

from benchmarks.tasks.attempt import attempt
from benchmarks.tasks.check import LANGUAGES
from benchmarks.tasks.score import HEADING, row
from benchmarks.tasks.task import Task, all_tasks
from ghostline_lsp.process.sandbox.backends import find_backend

UNATTENDED = {"approval": "auto", "mode": "agent", "afterRun": ""}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.tasks", description=__doc__)
    parser.add_argument("only", nargs="*", metavar="NAME", help="tasks or languages; by default, all")
    parser.add_argument("--provider")
    parser.add_argument("--model")
    parser.add_argument("--base-url", metavar="URL")
    parser.add_argument("--settings", type=json_object, default={}, metavar="JSON", help="any other settings")
    parser.add_argument("--seconds", type=float, default=600, help="stop each run after this (600)")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the projects and their sessions")
    parser.add_argument("--json", action="store_true", help="print one object a task instead of a table")
    parser.add_argument("--no-sandbox", action="store_true", help="run the model's code with your rights")
    return parser.parse_args()


def json_object(text: str) -> dict[str, Any]:
    return {**json.loads(text)}


def chosen_tasks(names: list[str]) -> list[Task]:
    known = all_tasks()
    if unknown := set(names) - {*known, *LANGUAGES}:
        sys.exit(
            f"There is no task {', '.join(sorted(unknown))}. Choose from: {', '.join([*LANGUAGES, *known])}."
        )
    tasks = [task for task in known.values() if not names or {task.name, task.language} & {*names}]
    for language in {task.language for task in tasks}:
        if not shutil.which(program := LANGUAGES[language].program):
            sys.exit(f"The {language} tasks need {program}. Install it, or name the other languages.")
    return tasks


async def measure(tasks: list[Task], folder: Path, arguments: argparse.Namespace) -> str | None:
    """Why no score can be given, if so."""
    if not arguments.no_sandbox and isinstance(missing := await find_backend(), str):
        return f"There is no sandbox: {missing}. In a machine that you can throw away, use --no-sandbox."
    flags = {"provider": arguments.provider, "model": arguments.model, "baseUrl": arguments.base_url}
    settings = arguments.settings | {key: value for key, value in flags.items() if value} | UNATTENDED
    settings["sandbox"] = "off" if arguments.no_sandbox else "required"
    scores = []
    for task in tasks:
        try:
            score = await attempt(
                task, folder / task.name, settings, arguments.seconds, keep=bool(arguments.keep)
            )
        except (JsonRpcException, RuntimeError) as error:
            return f"The server failed at {task.name}, so there is no total. {error}"
        if score.status == "failed" and not score.rounds:
            return f"The model gave no reply at {task.name}, so there is no total. {score.error}"
        if not scores and not arguments.json:
            print(HEADING)
        scores.append(score)
        print(json.dumps(asdict(score)) if arguments.json else row(task.name, [score]), flush=True)
    if not arguments.json:
        print(f"{row('total', scores)}\nModel: {max(score.model for score in scores)}")
    return None


def main() -> str | None:
    arguments = parse_arguments()
    tasks = chosen_tasks(arguments.only)
    if arguments.keep and arguments.keep.exists():
        return f"{arguments.keep} exists. Name a new folder."
    with tempfile.TemporaryDirectory(prefix="ghostline-tasks-") as scratch:
        return asyncio.run(measure(tasks, Path(arguments.keep or scratch).resolve(), arguments))


if __name__ == "__main__":
    sys.exit(main())
