"""Random interleavings of typing, edits, rejections, saves and undo. Arguments: [COUNT [SEED]]

Each is ten seeded actions on one file, with random pauses and latencies on a virtual clock. The tools, the
edit path, the LSP editor and the journal are real. The client is simulated, in turn as Neovim, Eglot, Helix,
VS Code, a plugin and one that checks no versions. In half of them, edits land as pending hunks, which
are kept or rejected. Every word is unique, so a lost or doubled one shows.
Typing that a stock editor would apply an edit over without having sent it is sent just before the edit.
"""

import asyncio
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.simulation.clock import InlineDatabase, VirtualLoop
from tests.simulation.interleaving import EDITS, HABITS, PAUSES, TYPING, Interleaving


async def play(seed: int, root: Path, database: InlineDatabase) -> Counter[str]:
    dice = random.Random(seed)
    habits, ending = HABITS[seed % len(HABITS)], dice.choice(["\n", "\r\n"])
    inline = dice.random() < 0.5
    game = Interleaving(root, database, habits, is_open=dice.random() < 0.7, ending=ending, inline=inline)
    game.editor.up.latency, game.editor.down.latency = dice.choices([0.001, 0.003, 0.03], k=2)
    for action in dice.choices(["type", "edit", "undo", "save", "keep", "reject"], [10, 5, 1, 1, 1, 2], k=10):
        match action:
            case "type":
                game.type(dice.choice(TYPING), dice.randrange(100))
            case "edit":
                game.edit(dice.choice(EDITS), dice.randrange(100), dice.choice(["auto", "accept", "reject"]))
            case _:
                getattr(game, action)()
        await asyncio.sleep(dice.choice(PAUSES))
    lost, wrong = await game.finish()
    if lost or wrong:
        print(f"seed {seed}, {habits.name}: lost {sorted(lost)}, wrong {sorted(wrong)}")
    game.tally.update({"keystrokes": len(game.keystrokes), "keystrokes lost": len(lost)})
    game.tally.update({"other words lost, doubled or misreported": len(wrong), "interleavings": 1})
    return game.tally


async def main(count: int = 10_000, first_seed: int = 0) -> int:
    totals: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        database = InlineDatabase(root / "journal.db")
        for seed in range(first_seed, first_seed + count):
            totals.update(await play(seed, root, database))
        await database.aclose()
    for name, total in sorted(totals.items()):
        print(f"{name}: {total:,}")
    return int(totals["keystrokes lost"] + totals["other words lost, doubled or misreported"] > 0)


if __name__ == "__main__":
    with asyncio.Runner(loop_factory=VirtualLoop) as runner:
        sys.exit(runner.run(main(*map(int, sys.argv[1:]))))
