import difflib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.text.hunk_matching import apply_hunks
from ghostline_lsp.text.patch_format import MAX_PATCH_CHARS, parse_patch

TWINS = "class A:\n    def f(self):\n        return 1\n\nclass B(A):\n    def f(self):\n        return 1\n"


def patched(text, body):
    [file] = parse_patch(f"*** Begin Patch\n*** Update File: a\n{body}\n*** End Patch\n")
    return apply_hunks(text, file.hunks)


@pytest.mark.parametrize(
    ("text", "body", "expected"),
    [
        ("a\nb\nc\n", " a\n-b\n+B", "a\nB\nc\n"),
        ("ab\nb\n", "@@\n-b\n+B", "ab\nB\n"),
        ("\ufeffa\r\nb\r\nc", "@@\n-a\n+A\n@@\n c\n+d", "\ufeffA\r\nb\r\nc\r\nd"),
        ("a\nb\r\nc\n", " b\n+x", "a\nb\r\nx\r\nc\n"),
        ("a \n\nb\n", "@@ -1,3 +1,3 @@\n a\n\n-b\n+B\n", "a \n\nB\n"),
        ("if a:\n\tb\n", " if a:\n     b\n+    c", "if a:\n\tb\n\tc\n"),
        ("x\ny\nx\n", "-x\n+z\n*** End of File", "x\ny\nz\n"),
        ("x\na\nx\n", "-a\n+A\n@@\n-x\n+X", "x\nA\nX\n"),
        ("a\nb\n", "-b\n+B\n@@\n-a\n+A", "A\nB\n"),
        ("a\nb\n", "@@\n+c", "a\nb\nc\n"),
        ("a\nb\n", "@@ a\n+c", "a\nc\nb\n"),
        ("", "+a", "a\n"),
        ("a\fb\u2028c\n", "-a\fb\u2028c\n+*** End Patch", "*** End Patch\n"),
        (TWINS, "@@ class A\n-        return 1\n+        return 2", TWINS.replace("1", "2", 1)),
        (TWINS, "@@ class B:\n@@   def f():\n-        return 1\n+        return 2", TWINS[:-2] + "2\n"),
    ],
)
def test_a_hunk_changes_only_its_own_lines(text, body, expected):
    assert patched(text, body) == expected


@pytest.mark.parametrize(
    ("text", "body", "remedy"),
    [
        (TWINS, "-        return 1\n+        return 2", r"2 matches \(lines 3, 7\)"),
        (TWINS, "@@ def f(self):\n-        return 1\n+        return 2", "2 matches"),
        (TWINS, "@@ class C\n-        return 1", "anchor `@@ class C` is not in the file"),
        (TWINS, "@@ class B\n-class A:", "above its `@@` anchor"),
        ("total = 10\n", "-total = 1\n+x", r"closest text is:\n1\|total = 10"),
        ("a\nb\n", "-a\n+x\n@@\n-a\n+y", "two hunks change line 1"),
        ("a\n", "a\n+b", "line 3 of the patch is 'a'"),
        ("a\n", " a", "No line below it"),
    ],
)
def test_what_is_unclear_is_refused(text, body, remedy):
    with pytest.raises(GhostlineError, match=remedy):
        patched(text, body)


@pytest.mark.parametrize("around", ["{}", "```diff\n{}\n```", "apply_patch <<'EOF'\n{}\nEOF\n", "\n{}\n\n"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_wrapping_and_line_ends_do_not_matter(around, end):
    patch = "*** Begin Patch\n*** Add File: my é.txt \n+a\n\n+\n\n*** Delete File: b\n*** End Patch"
    added, deleted = parse_patch(around.format(patch).replace("\n", end))
    assert (added.path, added.content, deleted.action) == ("my é.txt", "a\n\n\n", "delete")


@pytest.mark.parametrize(
    ("patch", "remedy"),
    [
        ("*** Begin Patch\n*** Add File: a\n+half", "cut off"),
        ("--- a/x\n+++ b/x\n", "Expected `"),
        ("", "names no file"),
        ("+" * (MAX_PATCH_CHARS + 1), "over 1,000,000 characters"),
        ("*** Delete File: a\n" * 201 + "*** End Patch", "over 200 files"),
    ],
    ids=range(5),
)
def test_a_broken_patch_is_refused(patch, remedy):
    with pytest.raises(GhostlineError, match=remedy):
        parse_patch(patch)


LINES = st.lists(st.sampled_from(["", "a", " a", "b", "\tb ", "+a", "-", "@@ a", "*** End Patch", "é"]))


@given(LINES, LINES, st.sampled_from(["\n", "\r\n"]))
def test_a_diff_with_all_its_context_gives_the_new_text(old, new, end):
    old, new = ["top", *old], ["top", *new, "added"]
    body = "\n".join(list(difflib.unified_diff(old, new, n=len(old), lineterm=""))[2:])
    assert patched(end.join([*old, ""]), body) == end.join([*new, ""])


PIECES = ["*** Begin Patch", "*** End Patch", "*** End of File", "*** Move to: b", "@@", "@@ a", "@@ (", "+a"]
PIECES += ["-a", " a", "", " ", "-", *(f"*** {word} File: a" for word in ("Add", "Update", "Delete"))]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)), LINES)
def test_any_patch_applies_or_is_refused_in_words(pieces, lines):
    text = "".join(f"{line}\n" for line in lines)
    try:
        hunks = parse_patch("\n".join(["*** Update File: a", *pieces, "*** End Patch"]))[0].hunks
        result = apply_hunks(text, hunks)
    except GhostlineError as error:
        result, hunks = text, []
        assert str(error).strip()
    signs = [line[0] for hunk in hunks for line in hunk.lines]
    assert result.count("\n") == len(lines) + signs.count("+") - signs.count("-")
