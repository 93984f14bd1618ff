import random
from pathlib import Path

import pytest

from ghostline_lsp.changes import problems

BLOCK = {
    "large.py": '''@cache
def f{n}(a):
    """Words.

More words
    """
    return (a,
            {n})
if x:
    y = 1
else:
    y = 2
''',
    "large.js": "function f{n}(a) {{\n  return [a,\n    `text\nmore`];\n}}\nlet y{n} = 1;\n",
}
LINES = ["x = 1\n", "    x = 1\n", "else:\n", "(\n", "}\n", "@cache\n", '"""\n', "`\n", "two words\n", "\n"]


@pytest.mark.parametrize("name", BLOCK)
async def test_checking_only_the_changed_blocks_finds_what_checking_the_whole_file_does(name, monkeypatch):
    before, dice, verdicts = "".join(BLOCK[name].format(n=n) for n in range(20)), random.Random(0), set()
    for _ in range(150):
        lines = before.splitlines(keepends=True)
        at = dice.randrange(len(lines) + 1)
        lines[at : at + dice.randrange(3)] = dice.choices(LINES, k=dice.randrange(3))
        reports = []
        for large in (0, len(before) * 2):
            monkeypatch.setattr(problems, "LARGE_CHARS", large)
            reports.append(await problems.added_syntax_error(Path(name), before, "".join(lines)))
        assert reports[0] == reports[1], lines[max(at - 3, 0) : at + 5]
        verdicts.add(bool(reports[0]))
    assert verdicts == {True, False}


async def test_an_error_in_a_large_file_is_placed_without_parsing_it_whole(monkeypatch):
    before = "".join(f"def step_{n}(value):\n    return value + {n}\n\n\n" for n in range(4_000))
    after = before.replace("+ 10\n", "+ 10\n    pass\n").replace("+ 3000\n", "+ * 3000\n")
    parsed, parse = [], problems._flaws
    monkeypatch.setattr(
        problems, "_flaws", lambda path, text: parsed.append(len(text.strip())) or parse(path, text)
    )
    report = await problems.added_syntax_error(Path("large.py"), before, after)
    assert report.endswith("at line 12003: invalid syntax\n    return value + * 3000")
    assert max(parsed) < 1_000

    in_a_string = (f'TEXT = """\n{text}"""\n' for text in (before, after))
    assert await problems.added_syntax_error(Path("large.py"), *in_a_string) == ""
