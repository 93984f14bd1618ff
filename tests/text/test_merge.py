import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghostline_lsp.text.diff import spliced, splices
from ghostline_lsp.text.merge import Conflict, Merged, merge
from ghostline_lsp.text.patch import Patch

LINES = st.lists(st.sampled_from(["a\n", "b\n", "c d\n", "\n", "}\n"]), max_size=10)


@pytest.mark.parametrize(
    ("base", "live", "wanted", "expected"),
    [
        ("a\nb\n", "A\nb\n", "a\nB\n", "A\nB\n"),
        ("f(one, two)\n", "f(ONE, two)\n", "f(one, TWO)\n", "f(ONE, TWO)\n"),
        ("x = 1\n", "x = 1  # why\n", "x = 2\n", "x = 2  # why\n"),
        ("a b c\n", "A b c\n", "a B c\n", "A B c\n"),
        ("a\n", "a\nmine\n", "a\nits\n", "a\nmine\nits\n"),
        ("a\nb\n", "a\nB\n", "a\nB\n", "a\nB\n"),
        ("a\nb\n", "a\nnew\nb\n", "a\nnew\nB\n", "a\nnew\nB\n"),
        ("a\nb\nc\n", "a\nmine\nb\nc\n", "a\nc\n", "a\nmine\nc\n"),
        ("a\r\nb\r\n", "a\nb\nc\n", "A\r\nb\r\n", "A\nb\nc\n"),
        ("a\nb\n", "a\r\nb\nc\r\n", "A\nb\n", "A\r\nb\nc\r\n"),
        ("a\nb", "a\nb\nc", "a\nB", "a\nB\nc"),
        ("a\nb", "a\nb\n", "A\nb", "A\nb\n"),
        ("", "\n", "a\n", "a\n"),
        ("x\nx\nx\n", "top\nx\nx\nx\n", "x\ny\nx\n", "top\nx\ny\nx\n"),
    ],
)
def test_both_changes_survive(base, live, wanted, expected):
    assert merge(base, live, wanted) == Merged(expected)


@pytest.mark.parametrize(
    ("base", "live", "wanted"),
    [
        ("x = 1\n", "x = 12\n", "x = 2\n"),
        ("a\nf()\nb\n", "a\nf()  # keep\nb\n", "a\nb\n"),
        ("a\nf()\nb\n", "a\n# f()\nb\n", "a\nb\n"),
        ("a\nf()\nb\n", "a\nb\n", "a\ng()\nb\n"),
        ("a\nb\nc\n", "a\nmine\nb\nc\n", "c\n"),
        ("f(a)\n", "f(a, mine)\n", "f(a, its)\n"),
        ("x\nx\nx\n", "x\nx\nx\nx\n", "x\ny\nx\n"),
    ],
)
def test_where_both_changed_the_same_thing_the_users_text_stays(base, live, wanted):
    merged = merge(base, live, wanted)
    assert (merged.text, len(merged.conflicts)) == (live, 1)


def test_a_conflict_says_where_it_is_and_leaves_the_other_changes():
    merged = merge("a\nb\nc\n", "new\na\nb\nmine\n", "A\nb\nits\n")
    assert merged == Merged("new\nA\nb\nmine\n", (Conflict(3, "mine\n", "its\n"),))


@given(LINES, LINES)
def test_splices_rebuild_the_new_text(old, new):
    assert spliced(old, splices(old, new)) == new


@given(LINES, LINES, st.lists(st.integers(0, 100), min_size=1, max_size=3))
def test_a_typed_character_is_never_lost_or_doubled(base, wanted, places):
    live = "".join(base)
    for place in places:
        place %= len(live) + 1
        live = f"{live[:place]}§{live[place:]}"
    assert merge("".join(base), live, "".join(wanted)).text.count("§") == len(places)


def test_a_patch_shows_its_hunks_together_and_applies_them_apart():
    patch = Patch("f", "a\nb\nc", "A\nb\nC\nD")
    end = "\\ No newline at end of file\n"
    assert patch.unified() == f"--- a/f\n+++ b/f\n@@ -1,3 +1,4 @@\n-a\n+A\n b\n-c\n{end}+C\n+D\n{end}"
    assert patch.hunk(0) == "@@ -1,2 +1,2 @@\n-a\n+A\n b\n"
    assert (patch.only({1}), patch.added, patch.removed) == ("a\nb\nC\nD", 3, 2)
