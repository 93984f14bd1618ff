"""Random input for the parsers of patches, shell lines and tool calls in text. Arguments: [SECONDS [SEED]]

Each parser gets SECONDS, 60 by default. An input is a valid sample in which a few stretches are cut, doubled
or replaced by pieces of the syntax. It must be read or refused in words, and keep its parser's invariant.
Every so often a stretch is repeated to 10,000 characters and then to 100,000. If the second takes over
40 times as long as the first, and over 0.2 s, the parser grows too fast.
"""

import itertools
import random
import re
import sys
import time
from contextlib import suppress

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.messages import ToolSpec
from ghostline_lsp.permissions.shell import leaves_a_child, read_line
from ghostline_lsp.providers.text_protocol.calls import split_calls
from ghostline_lsp.providers.text_protocol.edit_blocks import split_edits, write_block
from ghostline_lsp.text.hunk_matching import apply_hunks
from ghostline_lsp.text.patch_format import parse_patch

ODD = ["\r\n", "\r", "\0", "\t", "\ufeff", "\u2028", "\ud800", "é", "😀", "\\", "\n", " "]
SMALL, LARGE, GROWTH, SLOW_SECONDS = 10_000, 100_000, 40, 0.2
GROWN_EVERY = 500

FILE = "class A:\n    def f(self):\n        return 1\n\nclass B(A):\n    def f(self):\n        return 1\nend"
PATCHES = [
    "*** Begin Patch\n*** Update File: a\n@@ class B(A):\n@@ def f(self):\n-        return 1\n"
    "+        return 2\n end\n*** End of File\n*** End Patch\n",
    "```diff\n*** Begin Patch\n*** Add File: b\n+x\n*** Delete File: c\n*** Update File: a\n*** Move to: d\n"
    "@@ -1,2 +1,2 @@\n class A:\n+    pass\n@@\n-end\n*** End Patch\n```",
]
LINES = [
    "CI=1 make test 2>&1 | tail -n 5 && git commit -m 'a; b' -m \"c\" >/dev/null",
    "for f in *.py; do env A=`id` bash -c \"eval 'rm $(ls ${f:-x})'\" & done; cat <<E\n{a,b}\nE\n# end",
]
REPLIES = [
    '<think>hm</think>\nNow:\n<tool_call>\n{"name": "read", "arguments": {"path": "a"}}\n</tool_call>',
    "<function=read>\n<parameter=path>\na\n</parameter>\n<parameter=limit>\n[1]\n</parameter>\n</function>",
    '```json\n[{"function": {"name": "read", "arguments": "{\\"path\\": null}"}}]\n```',
    f"[TOOL_CALLS]<|python_tag|>\nFile: {write_block('a b.py', 'old', 'new')}\n{write_block('c', '', 'new')}",
]
TOOLS = [ToolSpec("read", "", {"properties": {"path": {"type": "string"}, "limit": {"type": "integer"}}})]


def patch(text):
    with suppress(GhostlineError):
        for file in parse_patch(text):
            written = {line[1:].strip() for hunk in file.hunks for line in hunk.lines if line[0] == "+"}
            for line in apply_hunks(FILE, file.hunks).split("\n"):
                assert line in FILE.split("\n") or line.strip() in written, "a line came from nowhere"


def shell_line(text):
    line = read_line(text)
    assert set(line.parts or ()) <= set(line.suspects), "a deny rule would miss a command"
    assert "&" in text or not leaves_a_child(text)


def text_calls(text):
    prose, calls = split_calls(text, TOOLS)
    assert calls or prose == text, "words were lost"
    assert all(isinstance(call.arguments, dict) for call in [*calls, *split_edits(text)[1]])


def mutated(dice, samples, pieces):
    text = dice.choice(samples)
    for _ in range(dice.randint(1, 5)):
        start = dice.randrange(len(text) + 1)
        end = start + int(dice.expovariate(0.2))
        middle = dice.choice(["", text[start:end] * 2, "".join(dice.choices(pieces, k=dice.randint(1, 3)))])
        text = text[:start] + middle + text[end:]
    return text


def check_growth(parse, dice, text):
    start = dice.randrange(len(text) + 1)
    end = start + dice.choice([1, 2, 5, 12, 30])
    stretch = text[start:end] or " "

    def seconds(size):
        began = time.process_time()
        parse(text[:start] + stretch * (size // len(stretch)) + text[end:])
        return time.process_time() - began

    small, large = seconds(SMALL), seconds(LARGE)
    assert large < max(SLOW_SECONDS, GROWTH * small), f"{stretch!r} repeated: {small:.3f} s, {large:.1f} s"


def fuzz(parse, samples, seconds, seed):
    dice, due = random.Random(seed), time.monotonic() + seconds
    pieces = [*ODD, *re.findall(r"\w+|\W", "".join(samples)), *"\n".join(samples).splitlines(keepends=True)]
    faults = 0
    for count in itertools.count(1):
        text = mutated(dice, samples, pieces)
        try:
            parse(text)
            if count % GROWN_EVERY == 0:
                check_growth(parse, dice, text)
        except Exception as error:
            faults += 1
            print(f"{parse.__name__}: {error!r} in {text!r}")
        if time.monotonic() > due:
            break
    print(f"{parse.__name__}: {count:,} inputs, {count // GROWN_EVERY:,} grown, {faults} faults", flush=True)
    return faults


def main(seconds=60, seed=0):
    parsers = {patch: PATCHES, shell_line: LINES, text_calls: REPLIES}
    return sum(fuzz(parse, samples, seconds, seed) for parse, samples in parsers.items())


if __name__ == "__main__":
    sys.exit(bool(main(*map(int, sys.argv[1:]))))
