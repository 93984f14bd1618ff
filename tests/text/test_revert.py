import random

import pytest

from ghostline_lsp.text.revert import revert

THREE = "one = 1\ntwo = 2\nthree = 3\n"
WRAPPED = 'f(\n    a,\n    "b",\n)\n'


def typed(line):
    return True


@pytest.mark.parametrize(
    ("base", "edited", "live", "expected"),
    [
        ("x = 1\n", "x = 2\n", "x = 2  # why\n", "x = 1  # why\n"),
        (
            "x = 1\n",
            "x = 2\n",
            "x = 2  # 1 was wrong, for a long reason\ny\n",
            "x = 1  # 1 was wrong, for a long reason\ny\n",
        ),
        ("", THREE, "one = 1\nmine\ntwo = 2\nthree = 3\n", "mine\n"),
        ("", THREE, "above\none = 1\ntwo = 2\nthree = 3\nbelow\n", "above\nbelow\n"),
        ("", THREE, "one = 1\nthree = 3\n", ""),
        ("x = 1\n", "x = 2\n", "    x = 2\n", "    x = 1\n"),
        ("x = 1\n", "    x = 1\n", "    x = 1  # why\n", "x = 1  # why\n"),
        ("f(a)\n", "f(a,b)\n", "f(a, b)  # why\n", "f(a)  # why\n"),
        ("f(a)\n", "f(a, b)\n", "g(a, b)\n", "g(a)\n"),
        ("  old(a)\n", "  new(a)\n", "  await new(a)\n", "  await old(a)\n"),
        ("old(a)\n", "new(a)\n", "# new(a)\n", "# old(a)\n"),
        ("f(a)\n", "await f(a)\n", "x = await f(a)\n", "x = f(a)\n"),
        ("a\n    old()\n", "a\n\n", "a\n  # mine\n", "a\n    old()\n  # mine\n"),
        ("sum(p) + 1\n", "sum(p)\n", "sum(p)  # why\n", "sum(p) + 1  # why\n"),
        ("sum(p) + 1\n", "sum(p)\n", "sum(p) + 1  # why\n", "sum(p) + 1  # why\n"),
        ("a\nb\nc\n", "a\nc\n", "a\nmine\nc\n", "a\nb\nmine\nc\n"),
        ("x = 1\r\ny\r\n", "x = 2\r\ny\r\n", "x = 2 # 🦆\r\ny\r\n", "x = 1 # 🦆\r\ny\r\n"),
        ("a\nx = 1", "a\nx = 2\n", "a!\nx = 2\n", "a!\nx = 1"),
        ("old()\n", "first()\nsecond()\n", "first()\nmine\nsecond()\n", "mine\nold()\n"),
    ],
)
def test_the_users_words_survive(base, edited, live, expected):
    reverted = revert(base, edited, live, typed)
    assert (reverted.text, reverted.conflicts) == (expected, ())


@pytest.mark.parametrize(
    ("base", "edited", "live", "expected", "stays"),
    [
        ("", THREE, "one = 1\ntwo = 22\nthree = 3\n", "two = 22\n", "two = 22\n"),
        ("", THREE, "one = 1\n    two = 2\nthree = 3\n", "    two = 2\n", "    two = 2\n"),
        ("x = 1\ny = 1\n", "x = 2\ny = 2\n", "x = 25\ny = 2\n", "x = 25\ny = 1\n", "x = 25\n"),
        ("x = 1\n", "x = 2\n", "x = 3\n", "x = 3\n", "x = 3\n"),
    ],
)
def test_a_line_that_the_user_rewrote_stays_and_is_named(base, edited, live, expected, stays):
    reverted = revert(base, edited, live, typed)
    assert reverted.text == expected
    assert [(each.line, each.kept) for each in reverted.conflicts] == [(0, stays)]


@pytest.mark.parametrize(
    ("base", "edited", "live", "expected"),
    [
        ("f(a)\n", "f(a,b)\n", "f(a, b)\n", "f(a)\n"),
        ("f(a)\n", "f(a,'b')\n", WRAPPED, "f(a)\n"),
        ("x\n", "x\nif y:\n  z=1\n", "x\nif y:\n    z = 1\n", "x\n"),
        (
            "x\n",
            "x\ndef f():\n  pass\ndef g():\n  pass\n",
            "x\ndef f():\n    pass\n\n\ndef g():\n    pass\n",
            "x\n",
        ),
        (
            "f(\n  a,\n  m,\n  b,\n)\n",
            "f(\n  c,\n  m,\n  d,\n)\n",
            "f(c, m, d)\n",
            "f(\n  a,\n  m,\n  b,\n)\n",
        ),
    ],
)
def test_what_a_formatter_did_to_the_changed_lines_is_not_the_users(base, edited, live, expected):
    reverted = revert(base, edited, live)
    assert (reverted.text, reverted.conflicts) == (expected, ())


@pytest.mark.parametrize(
    ("base", "edited", "live"),
    [
        ("a\nlimit = 10\nc\n", "a\nc\n", "a\nlimit = 100\nc\n"),
        ("a\n\n\n\nb\n", "a\n\n\n\n\nb\n", "a\n\n\n\nb\nmine\n"),
        ("a {\n}\n", "a {\n}\nb {\n}\n", "other {\n}\nbranch {\n}\n"),
        ("a\nb\nc\n", "a\nc\n", "something\nelse\nentirely\n"),
    ],
)
def test_a_change_that_is_gone_is_not_taken_back_twice(base, edited, live):
    assert revert(base, edited, live, typed).text == live


def random_change(chance, lines, vocabulary):
    lines = list(lines)
    for _ in range(chance.randint(1, 4)):
        start = chance.randint(0, len(lines))
        lines[start : start + chance.randint(0, 2)] = chance.choices(vocabulary, k=chance.randint(0, 3))
    return lines


def test_random_typing_is_never_lost_and_an_undone_change_stays_undone():
    chance = random.Random(16)
    common = ["\n", "\n", "}\n", "    return total\n"]
    for _ in range(1500):
        base = chance.choices([*common, *(f"base{n} = {n}\n" for n in range(9))], k=chance.randint(0, 14))
        edited = random_change(chance, base, [*common, *(f"agent_call({n})\n" for n in range(9))])
        live, words = list(edited), [f"TYPED{n}X" for n in range(chance.randint(1, 3))]
        for word in words:
            at = chance.randint(0, len(live))
            if at < len(live) and chance.random() < 0.5:
                live[at] = live[at].replace("\n", f"  # {word}\n")
            else:
                live.insert(at, f"{word}\n")
        base, edited, live = map("".join, (base, edited, live))

        assert revert(base, edited, base, typed).text == base
        reverted = revert(base, edited, live, typed)
        assert all(reverted.text.count(word) == 1 for word in words)
        left = [line for line in reverted.text.splitlines() if "agent" in line]
        assert all("TYPED" in line for line in left), (base, edited, live)
        if "#" not in live:
            rest = [line for line in reverted.text.splitlines() if "TYPED" not in line]
            assert rest == base.splitlines(), (base, edited, live)
