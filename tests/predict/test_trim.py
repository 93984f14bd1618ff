import pytest

from ghostline_lsp.predict.prompts import completion_in
from ghostline_lsp.predict.trim import trim
from ghostline_lsp.providers.wires.fill import Gap


@pytest.mark.parametrize(
    ("place", "written", "offered"),
    [
        ("print(‸)\n", "len(x))\nprint(y)", "len(x)"),
        ("print(‸)\n", "len(x)", "len(x)"),
        ("print(‸)\n", "len(x", ""),
        ('f("‸")\n', "it's\")", "it's"),
        ("def f(‸):\n", "a, b):\n    pass", "a, b"),
        ("x = ‸\ny = 2\n", "1\ny = 2\nz = 3", "1"),
        ("‸\n\ny = 2\n", "y = 2\nz = 3", ""),
        ("x = 1\n‸\n", "x = 1", ""),
        ("x = ‸\n", " \n\n", ""),
        ("x = ‸\n", "1<|endoftext|>import os", "1"),
        ("x = ‸\n", "1\x1b[2J", ""),
        ("x = ‸\n", "'[key]'", ""),
        ("def f():\n    ‸\n", "a()\r\n    b()\r\n\r\ndef g():\r\n    c()", "a()\n    b()"),
        ("‸\n", "a()\nb()\nb()\nb()\nb()", "a()"),
        ("f() {\n  ‸\n}\n", "g();\n}\n\nh() {", "g();"),
        ("‸\n}\n", "if (a) {\n  b();\n}\n}", "if (a) {\n  b();\n}"),
    ],
)
def test_a_completion_is_trimmed(place, written, offered):
    assert trim(written, *place.split("‸")) == offered


def test_a_line_that_was_cut_off_is_dropped():
    assert trim("1\ny = lo", "x = ", "\n", cut=True) == "1"
    assert trim("lo", "x = ", "\n", cut=True) == ""


@pytest.mark.parametrize(
    ("prefix", "reply", "text"),
    [
        ("    return", "<completion> a + b</completion>", " a + b"),
        ("    return ", "Here it is:\n```python\n    return a + b\n```\nDone.", "a + b"),
        ("    return ", "a + b", "a + b"),
        ("    ", "<completion>\n    pass</completion>", "pass"),
        ("x = ", "Sure, I can help with that.", ""),
        ("x = ", "<completion></completion>", ""),
    ],
)
def test_a_chat_reply_is_read(prefix, reply, text):
    assert completion_in(reply, Gap("a.py", prefix, "\n")) == text
