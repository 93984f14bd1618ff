"""Runs with random faults, in a real server, while the user types. Arguments: [COUNT [SEED]]

Each run reads, runs a command that leaves a child behind, and edits. Hooks guard its calls and format its
edit, and each typed word asks for a completion. Every other server reviews in the file, and its hunks are
kept, rejected or left. The run meets a cancel, a dropped stream, an unanswered prompt, an editor's crash or a
full disk (a file size limit of 0), or nothing. Afterwards all typed text must be there once, every accepted
prompt must be in a next request that the service accepts, and no child process or temporary file may be left.
"""

import asyncio
import sys

from benchmarks.setting import scratch
from tests.support.soak import FAULTS, Soak


async def main(count=300, seed=0):
    with scratch() as (project, model):
        soak = Soak(project, model, seed)
        await soak.run(soak.chance.choices(FAULTS, k=count))
    print(f"{count} runs: no text or history lost, and nothing left behind")
    print(f"  completions: {len(soak.filler.requests):,}")
    for (fault, ending), times in sorted(soak.outcomes.items()):
        print(f"  {fault}, {ending}: {times}")


if __name__ == "__main__":
    asyncio.run(main(*map(int, sys.argv[1:])))
