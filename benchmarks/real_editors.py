"""Random creations, rewrites and deletions in real editors, with typing in between, and their undo.

Each client gets one editor session and the real server. After every edit and every undo, the buffer and the
saved bytes are compared with what was meant. A round ends at its first wrong result, and prints its steps.
tests/editors/clients/rounds.py has the rounds. `--server` and `--plugins` take other checkouts, such as an
earlier release (not for VS Code's extension, which is always built from this one).
"""

import argparse
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from benchmarks.setting import scratch
from tests.editors.clients import CLIENTS
from tests.editors.clients.rounds import play
from tests.support import REPO


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clients", nargs="*", metavar="|".join(CLIENTS), default=list(CLIENTS))
    parser.add_argument("--edits", type=int, help="by default 2,000 with a plugin, and 300 without")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--server", type=Path, default=REPO)
    parser.add_argument("--plugins", type=Path, default=REPO)
    options = parser.parse_args()
    failed = False
    for name in options.clients:
        with scratch() as (project, model):
            subprocess.run(["git", "init", "-q", project], check=True)
            with CLIENTS[name](project, model, server=options.server, plugins=options.plugins) as client:
                start = time.monotonic()
                edits = options.edits or (2000 if client.has_plugin else 300)
                tally, wrong = play(client, edits, options.seed, partial(print, flush=True))
                seconds = time.monotonic() - start
        counts = ", ".join(f"{count:,} {what}" for what, count in sorted(tally.items()))
        print(f"{name}: {len(wrong)} wrong. {counts}, in {seconds:.0f} s", flush=True)
        failed |= bool(wrong)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
