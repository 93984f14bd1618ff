"""A task as its TOML file gives it."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

FOLDER = Path(__file__).parent


class Replacement(BaseModel, extra="forbid"):
    """Made wherever `old` stands, in every file."""

    old: str
    new: str


class Typing(BaseModel, extra="forbid"):
    """A comment that the user writes during the run, on a new line before the one that starts `above`."""

    path: str
    above: str
    text: str


class Task(BaseModel, extra="forbid"):
    name: str
    kind: Literal["bug", "feature", "rename", "test"]
    prompt: str
    files: dict[str, str]
    check: str
    solution: list[Replacement]
    typing: Typing | None = None

    @property
    def language(self) -> str:
        return self.name.partition("/")[0]

    @property
    def solved_files(self) -> dict[str, str]:
        files = self.files
        for each in self.solution:
            files = {name: text.replace(each.old, each.new) for name, text in files.items()}
        return files


def all_tasks() -> dict[str, Task]:
    paths = {f"{path.parent.name}/{path.stem}": path for path in sorted(FOLDER.glob("*/*.toml"))}
    return {name: Task(name=name, **tomllib.loads(path.read_text("utf-8"))) for name, path in paths.items()}


def write_files(folder: Path, files: Mapping[str, str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).unlink(missing_ok=True)  # a model may have left a link under this name
        (folder / name).write_bytes(text.encode())
