import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghostline_lsp.providers.text_protocol.edit_blocks import split_edits, write_block

BLOCK = "<<<<<<< SEARCH\nx = 1\n=======\nx = 2\n>>>>>>> REPLACE"
EDIT = {"old": "x = 1", "new": "x = 2"}


def calls_in(text):
    return [(call.name, call.arguments) for call in split_edits(text)[1]]


@pytest.mark.parametrize(
    "written",
    [
        f"src/a.py\n{BLOCK}",
        f"src/a.py\n```python\n{BLOCK}\n```",
        f"```python\nsrc/a.py\n{BLOCK}\n```",
        f"**`src/a.py`**\n\n```\n{BLOCK}\n```",
        f"### src/a.py:\n{BLOCK}",
        f"File: src/a.py\n{BLOCK}",
        f"src/a.py\n{BLOCK}".replace("\n", "\r\n"),
    ],
)
def test_the_path_is_found_however_it_is_dressed(written):
    prose, _ = split_edits(f"Bumping it.\n{written}\nThat is all.")
    assert prose == "Bumping it.\nThat is all."
    assert calls_in(written) == [("edit_file", {"path": "src/a.py", "edits": [EDIT]})]


def test_neighbouring_blocks_of_a_file_make_one_call():
    text = f"a.py\n```\n{BLOCK}\n\n{BLOCK}\n```\nAnd also:\n{BLOCK}\nmy notes.txt\n{BLOCK}"
    assert calls_in(text) == [
        ("edit_file", {"path": "a.py", "edits": [EDIT] * 3}),
        ("edit_file", {"path": "my notes.txt", "edits": [EDIT]}),
    ]


def test_an_empty_search_creates_the_file_whatever_it_holds():
    content = "Title\n=======\n```\ncode\n```\n"
    assert calls_in(write_block("a.md", "", content)) == [
        ("write_file", {"path": "a.md", "content": content})
    ]


def test_deleted_lines_leave_no_blank_line():
    edits = [{"old": "gone\n", "new": ""}]
    assert calls_in(write_block("a.py", "gone", "")) == [("edit_file", {"path": "a.py", "edits": edits})]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("a.py\n<<<<<<< SEARCH\nx = 1\n=======\nx =", "cut off"),
        (f"Here is the change:\n{BLOCK}", "path"),
        ("a.py\n<<<<<<< SEARCH\nx = 1\n>>>>>>> REPLACE", "exactly one"),
        (write_block("a.md", "Title\n=======", "Other"), "exactly one"),
    ],
)
def test_a_block_in_doubt_does_not_run(text, problem):
    [call] = split_edits(text)[1]
    assert problem in call.problem


LINES = st.lists(st.sampled_from(["x = 1", "", "  y", "```", "b.py", "<<<", "====", "\f", "é"]), max_size=5)


@given(LINES.filter(lambda lines: "".join(lines).strip()), LINES.filter(bool))
def test_any_edit_survives_being_written_as_a_block(old, new):
    block = write_block("a.py", *("".join(f"{line}\n" for line in lines) for lines in (old, new)))
    edits = [{"old": "\n".join(old), "new": "\n".join(new)}]
    assert calls_in(f"Here:\n{block}\nDone.") == [("edit_file", {"path": "a.py", "edits": edits})]


@given(LINES, LINES, st.data())
def test_a_block_that_is_cut_anywhere_never_runs(old, new, data):
    block = write_block("a.py", "\n".join(old), "\n".join(new))
    cut = data.draw(st.integers(0, block.rindex("REPLACE") + len("REPLAC")))
    assert all(call.problem for call in split_edits(block[:cut])[1])


def test_a_quoted_block_is_prose():
    text = "\n".join(f"> {line}" for line in f"a.py\n{BLOCK}".split("\n"))
    assert split_edits(text) == (text, [])
