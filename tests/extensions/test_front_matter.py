import pytest

from ghostline_lsp.extensions.front_matter import split_front_matter


@pytest.mark.parametrize(
    ("written", "value"),
    [
        (" >\n  One\n  paragraph.\n\n  Another.", "One paragraph.\nAnother.\n"),
        (" |-\n  Two\n  lines", "Two\nlines"),
        (" Plain, and\n  wrapped", "Plain, and wrapped"),
        (" 'It''s quoted' # a comment", "It's quoted"),
        ("\n- Read\n- Grep", ["Read", "Grep"]),
        (" [\n  a, b\n]", ["a", "b"]),
        ("\n  event:\n    command: x", {"event": {"command": "x"}}),
        (" no", "no"),
        (" 2024-13-01", "2024-13-01"),
        ("", ""),
        # These are not YAML.
        (" Review: be harsh", "Review: be harsh"),
        (" Use when: it fails,\n  or hangs", "Use when: it fails, or hangs"),
        (" **/*.py", "**/*.py"),
        (" [WIP] tidy", "[WIP] tidy"),
        (' "Fast" and "safe"', '"Fast" and "safe"'),
        (" @mention `code`", "@mention `code`"),
        ("tight", "tight"),
        (' "\\UFFFFFFFF"', '"\\UFFFFFFFF"'),
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_value_is_yaml_or_else_taken_as_written_and_spoils_no_other(written, value, end):
    text = f"\ufeff---\nfirst: [1]\nfield:{written}\nlast: >-\n  a\n  b\n---\nBody\n---\n".replace("\n", end)
    assert split_front_matter(text) == ({"first": ["1"], "field": value, "last": "a b"}, "Body\n---\n")


@pytest.mark.parametrize("text", ["Body", "---\nA rule, never closed", "Body\n---\na: b\n---\n"])
def test_without_front_matter_all_is_body(text):
    assert split_front_matter(text) == ({}, text)
