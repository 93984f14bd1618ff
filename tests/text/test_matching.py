import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.text.matching import apply_edits


@pytest.mark.parametrize(
    ("text", "old", "new", "expected"),
    [
        ("\tgo()\n", "    go()", "    stop()\n    go()", "\tstop()\n\tgo()\n"),
        (
            "\tif a {\n\t}\n",
            "    if a {\n    }",
            "    if a {\n        b()\n    }",
            "\tif a {\n\t\tb()\n\t}\n",
        ),
        (
            "\tif a {\n\t\tb\n",
            "  if a {\n    b",
            "  if a {\n    if c {\n      b",
            "\tif a {\n\t\tif c {\n\t\t\tb\n",
        ),
        ("    a\n        b\n", "\ta\n\t\tb", "\ta\n\t\t\tc", "    a\n            c\n"),
        (
            "        a\n        b\n",
            "a\nb",
            "a\n\nif c:\n    b",
            "        a\n\n        if c:\n            b\n",
        ),
        ("        a\n        b\n", "    a\n    b", "    x\n    y", "        x\n        y\n"),
        ("a\n  b\n", "    a\n      b", "    a\n      c", "a\n  c\n"),
        ("f {\n\ta\n\t\tb\n", "a\n    b", "a\n    c", "f {\n\ta\n\t\tc\n"),
        ("a  \nb\t\nc \n", "a\nb\nc", "a\nx\nc", "a  \nx\nc \n"),
        ("a\nb\n", "a  \nb ", "a\nc", "a\nc\n"),
        ("x = f(a,  \n  b) + 1\n", "f(a,\n  b)", "g()", "x = g() + 1\n"),
        ("  a\n  \n  b\n", "a\n\nb", "a\n\nc", "  a\n  \n  c\n"),
        ("\ta\r\n\tb\r\n", "    a\n    b\n", "    a\n    x\n    b\n", "\ta\r\n\tx\r\n\tb\r\n"),
        ("a\r\nb\r\nc\r\n", "\nb", "", "a\r\nc\r\n"),
        ("a\r\nb\r\n", "a\n", "", "b\r\n"),
        ("x\n  a\n  b\n", "\na\nb", "\na\nc", "x\n  a\n  c\n"),
        ("a \nb\na\nb\n", "a\nb", "c", "a \nb\nc\n"),
        ("", "", "first\n", "first\n"),
    ],
)
def test_whitespace_is_forgiven_and_the_new_text_takes_the_files_style(text, old, new, expected):
    assert apply_edits(text, [(old, new)]) == expected


@pytest.mark.parametrize(
    ("text", "old", "complaint"),
    [
        ("x=1\nx=1\n", "x=1", r"2 matches \(lines 1, 2\)"),
        ("aaa\n", "aa", "2 matches"),
        ("  a\n  b\n    a\n    b\n", "a\nb", "2 matches"),
        ("a \nb\na  \nb\n", "a\nb", "2 matches"),
        ("keep\n", "", "empty"),
        ("if a:\n    b\nc\n", "if a:\n    b\n    c", "closest"),
        ("z\nf() {\n  real();\n}\n", "f() {\n  invented();\n}", r"2\|f\(\) {\n3\|  real\(\);\n4\|}"),
        ("a = 1\nb = 2\n", "1|a = 1\n2|b = 2", "line numbers"),
        ("say(“hi”)\n", 'say("hi")', "closest"),
        ("a\rb\r", "a\nb", "CR alone"),
        ("one\xa0two\n", "one two", r"hard to see: '\\xa0'"),
        ("cafe\u0301\n", "café", r"hard to see: '\\u0301'"),
        ("a  b\n", "a b", "not in the file"),
    ],
)
def test_doubt_is_refused_with_what_the_next_try_needs(text, old, complaint):
    with pytest.raises(GhostlineError, match=complaint):
        apply_edits(text, [(old, "new")])


def test_the_failing_edit_is_named():
    with pytest.raises(GhostlineError, match="Edit 2 of 2"):
        apply_edits("a\n", [("a", "b"), ("a", "c")])


@given(*[st.text("ab \t\n", max_size=8)] * 3)
def test_an_exact_match_is_replaced_literally(left, right, new):
    assert apply_edits(f"{left}<>{right}", [("<>", new)]) == left + new + right


def ink(text):
    return "".join(text.split())


@settings(max_examples=1000)
@given(*[st.text("ab \t\r\n", max_size=size) for size in (12, 5, 5)])
def test_any_edit_is_refused_clearly_or_changes_nothing_but_old_and_whitespace(text, old, new):
    try:
        result = apply_edits(text, [(old, new)])
    except GhostlineError as error:
        assert "nothing was changed" in str(error)
    else:
        text, old = ink(text), ink(old)
        places = [at for at in range(len(text) + 1) if text.startswith(old, at)]
        assert ink(result) in [text[:at] + ink(new) + text[at + len(old) :] for at in places]


@given(
    depths=st.lists(st.integers(0, 2), min_size=2, max_size=5),
    depth=st.integers(0, 3),
    unit=st.sampled_from(["\t", "    "]),
    trailing=st.sampled_from(["", " ", "\t"]),
    end=st.sampled_from(["\n", "\r\n"]),
)
def test_a_block_sent_flush_left_with_spaces_takes_the_files_indentation_and_ends(
    depths, depth, unit, trailing, end
):
    held = [f"{unit * (depth + more)}line{at}{trailing}{end}" for at, more in enumerate([0, *depths])]
    sent = [f"{'    ' * more}line{at}" for at, more in enumerate([0, *depths])]
    edit = ("\n".join(sent), "\n".join([sent[0], "added", *sent[1:]]))
    assert apply_edits("".join(held), [edit]) == "".join([held[0], f"{unit * depth}added{end}", *held[1:]])


@pytest.mark.parametrize(
    ("text", "old", "new", "expected"),
    [
        ("aaa a", "aa", r"\1", r"\1a a"),
        ("a\r\nb\r\na\nb\n", "a\nb", "x\ny", "x\r\ny\r\nx\ny\n"),
        ("\ta \n", "    a\n", "    b\n", "\tb\n"),
    ],
)
def test_every_match_is_replaced_on_request(text, old, new, expected):
    assert apply_edits(text, [(old, new)], everywhere={0}) == expected
