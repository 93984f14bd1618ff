"""How Neovim's panel reads, on the screen."""

from tests.support import calls, says
from tests.support.neovim import PluginNeovim, setup

LONG = "".join(f"value_{number} = {number}\n" for number in range(200))
WIDE = "value_150 = compute(the_first_argument, the_second_argument)"
COMMAND = "env PYTHONPATH=src python3 -c pass --a-long-option tests/the_last_word.py"
ANSWER = """It is explained at some length in the file docs/guides/getting-started.md

| File | N |
|---|--:|
| `a.py` | 120 |

```python
x = 1
```"""


def test_diffs_commands_and_answers_read_well_and_prompts_come_back(project, model):
    (project / "big.py").write_text(LONG)
    model.script(
        calls("edit_file", path="big.py", edits=[{"old": "value_150 = 150", "new": WIDE}]),
        calls("run_command", command=COMMAND),
        says(ANSWER),
    )
    with PluginNeovim(setup(model.settings("ollama") | {"review": "before"}), project, "big.py") as nvim:
        nvim.type(":Ghostline\r")
        nvim.wait_for("-- INSERT --")
        nvim.type("Widen it\r")
        nvim.wait_for("│  151 +value_150 = compute(the_first_argument,")
        nvim.wait_for("│       the_second_argument)")

        nvim.type("\r")
        nvim.until(lambda: nvim.screen().count("+--144 lines") == 2)
        nvim.read_question()
        nvim.type("a")
        nvim.wait_for("[Reject] [Allow]")
        nvim.until(lambda: nvim.screen().count("the_last_word") == 1)
        nvim.read_question()
        nvim.command("Ghostline reject")
        nvim.wait_for_runs(1)
        for line in ("│ docs/guides/getting-started.md", "│ a.py │ 120 │", "├──────┼─────┤", "x = 1"):
            nvim.wait_for(line)
        nvim.until(lambda: "```" not in nvim.screen())
        assert "| `a.py` | 120 |" in nvim.transcript()

        nvim.type("ia draft")
        nvim.press("Up")
        nvim.wait_for_text("ghostline://prompt", "Widen it\n")
        nvim.press("Down")
        nvim.wait_for_text("ghostline://prompt", "a draft\n")

        nvim.keys("Escape")
        nvim.command("Ghostline new")
        nvim.wait_for("Ask, and keep typing")
        nvim.type("q")
        nvim.until(lambda: "/" in nvim.lua("vim.o.breakat"))
        nvim.command("Ghostline sessions")
        nvim.wait_for("Resume a session")
        assert "1: 1." not in nvim.screen()
        nvim.type("1\r")
        nvim.wait_for("getting-started.md")
        assert not nvim.errors()
