"""Random creations, rewrites and deletions in real editors, with typing, keeping, rejecting and undo.

Each client gets one editor session and the real server. After every step, the buffer and the saved bytes are
compared with what was meant. A round ends at its first wrong result, and prints its steps. A round that times
out is neither right nor wrong: it is played again in a new session. To continue a run, give `--seed` the last
seed that it printed. tests/editors/clients/ has the rounds. `--server` and `--plugins` take other checkouts,
such as an earlier release (not for VS Code's extension, which is always built from this one).
"""

import argparse
import subprocess
import sys
import time
import traceback
from pathlib import Path

from benchmarks.setting import scratch
from tests.editors.clients import CLIENTS
from tests.editors.clients.play import Score, play_round
from tests.support import REPO

MAX_TIME_OUTS = 5


def play_session(name: str, options: argparse.Namespace, score: Score) -> None:
    with scratch() as (project, model):
        subprocess.run(["git", "init", "-q", project], check=True)
        with CLIENTS[name](project, model, server=options.server, plugins=options.plugins) as client:
            while score.tally["edits"] < (options.edits or (2000 if client.has_plugin else 300)):
                known = len(score.wrong)
                play_round(client, score)
                for account in score.wrong[known:]:
                    print(account, flush=True)
                if score.seed % 10 == 0:
                    progress = f"{score.tally['edits']:,} edits, {len(score.wrong)} wrong"
                    print(f"… {time.strftime('%X')} {progress}, next seed {score.seed}", flush=True)


def passes(name: str, options: argparse.Namespace) -> bool:
    score, start = Score(options.seed), time.monotonic()
    while score.tally["time-outs"] < MAX_TIME_OUTS:
        try:
            play_session(name, options, score)
            break
        except TimeoutError:
            print(f"Seed {score.seed} timed out.\n{traceback.format_exc()}", flush=True)
            score.tally["time-outs"] += 1
    counts = ", ".join(f"{count:,} {what}" for what, count in sorted(score.tally.items()))
    seeds, seconds = f"seeds {options.seed} to {score.seed - 1}", time.monotonic() - start
    print(f"{name}: {len(score.wrong)} wrong. {counts}; {seeds}, in {seconds:.0f} s", flush=True)
    return not score.wrong and score.tally["time-outs"] < MAX_TIME_OUTS


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clients", nargs="*", metavar="|".join(CLIENTS), default=list(CLIENTS))
    parser.add_argument("--edits", type=int, help="by default 2,000 with a plugin, and 300 without")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--server", type=Path, default=REPO)
    parser.add_argument("--plugins", type=Path, default=REPO)
    options = parser.parse_args()
    results = [passes(name, options) for name in options.clients]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
