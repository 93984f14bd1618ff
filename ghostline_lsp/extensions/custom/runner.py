"""The program inside the sandbox that runs a user's tool. Its argument is the file with the job."""

import errno
import json
import os
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

TOOL_FILE = "<tool>"


class Editor:
    """The second argument of a tool's `run`. What it is asked to do happens once `run` has returned."""

    def __init__(self) -> None:
        self._root = Path.cwd()
        self._bases: dict[str, str | None] = {}
        self.changes: dict[str, str] = {}
        self.documents: dict[str, str] = {}

    def read(self, path: str | os.PathLike[str]) -> str:
        """The text that the user sees, whatever the file's encoding."""
        from ghostline_lsp.workspace.disk import read_text

        name = self._name(path)
        if name in self.changes:
            return self.changes[name]
        text = self._bases[name] = read_text(self._root / name)
        return text

    def write(self, path: str | os.PathLike[str], text: str) -> None:
        name = self._name(path)
        if not isinstance(text, str):
            raise TypeError("editor.write takes the file's whole text as a string")
        if name not in self._bases:
            self._bases[name] = self.read(name) if (self._root / name).exists() else None
        self.changes[name] = text

    def show(self, name: str, text: str) -> None:
        self.documents[str(name)] = str(text)

    def requests(self) -> dict[str, Any]:
        changes = [
            {"path": name, "base": self._bases[name], "text": text} for name, text in self.changes.items()
        ]
        return {"changes": changes, "documents": self.documents}

    def _name(self, path: str | os.PathLike[str]) -> str:
        return os.path.relpath(self._root / path, self._root)


def serve(job: dict[str, Any]) -> dict[str, Any]:
    from jsonschema import Draft202012Validator

    for problem in Draft202012Validator(job["schema"]).iter_errors(job["arguments"]):
        return {"error": f"invalid arguments ({problem.json_path}: {problem.message})."}
    module = sys.modules["tool"] = ModuleType("tool")
    exec(compile(job["code"], TOOL_FILE, "exec"), vars(module))
    editor = Editor()
    value = module.run(job["arguments"], editor)
    if not isinstance(value, str):
        value = "" if value is None else json.dumps(value, ensure_ascii=False, default=str)
    return {"text": value, **editor.requests()}


def explain(error: BaseException, permissions: list[str]) -> str:
    lines = [
        frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == TOOL_FILE
    ]
    text = f"{type(error).__name__}: {error}" + (f" (line {lines[-1]})." if lines else ".")
    if not isinstance(error, OSError):
        return text
    if error.errno == errno.EROFS:
        return f'{text} Change files with editor.write, which needs the permission "write".'
    needed = "read" if isinstance(error, FileNotFoundError) else None if error.filename else "network"
    return text if needed in (None, *permissions) else f'{text} It lacks the permission "{needed}".'


def main() -> None:
    with Path(sys.argv[1]).open("r+", encoding="utf-8", errors="replace") as exchange:
        job = json.load(exchange)
        exchange.truncate(exchange.seek(0))
        sys.path += job["path"]
        try:
            reply = serve(job)
        except (Exception, SystemExit) as error:
            traceback.clear_frames(error.__traceback__)  # they may hold all the memory
            reply = {"error": explain(error, job["permissions"])}
        json.dump(reply, exchange, ensure_ascii=False)
    os._exit(0)  # a thread that the tool left must not hold up its result


if __name__ == "__main__":
    main()
