"""A program that cleans up after a killed server, as its ledger says. See `ledger.py`."""

import json
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

from ghostline_lsp.process.launch import signal_descendants
from ghostline_lsp.process.sandbox.placeholders import remove_abandoned


def main() -> None:
    if sys.platform == "win32":
        raise NotImplementedError("Windows has no ledger.")
    with open(sys.stdout.fileno(), "rb", closefd=False) as ledger:
        ledger.seek(0)
        duties = json.loads(b"[%s]" % ledger.readline())

    def subjects(duty: str) -> list[str]:
        return [subject for kind, subject in reversed(duties) if kind == duty]

    for group in map(int, subjects("group")):
        signal_descendants(group, None, force=True)
        with suppress(OSError):
            os.killpg(group, signal.SIGKILL)
    for marker in subjects("marker"):
        signal_descendants(None, marker, force=True)
    for name in subjects("placeholder"):  # the latest first, so a file goes before its folder
        remove_abandoned(Path(name))
    for name in subjects("touch"):  # last, as its time says when the commands had ended
        with suppress(OSError):
            Path(name).touch()


if __name__ == "__main__":
    main()
