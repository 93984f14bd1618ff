import pytest

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.text.slips import refuse_slips

CODE = "".join(f"line_{number}()\n" for number in range(60))


@pytest.mark.parametrize(
    "placeholder",
    [
        "// ... rest unchanged",
        "... rest unchanged",
        "    # ... existing code ...",
        "# rest of the file",
        "/* … remaining methods … */",
        "<!-- rest of the page stays the same -->",
        "-- existing code",
        "# (rest of file unchanged)",
        "[... other functions omitted ...]",
        "// ... rest of the code, as before",
        "# ...",
        "# [unchanged]",
        "// same as before",
        "# ... (truncated)",
        "// remaining code omitted for brevity",
        "// ... (lines 10-50) ...",
        '"""... rest unchanged"""',
        "f() // ... rest unchanged",
    ],
)
def test_a_placeholder_never_replaces_code(placeholder):
    with pytest.raises(GhostlineError, match="placeholder"):
        refuse_slips(CODE, f"line_0()\nline_1()\n{placeholder}\n")


@pytest.mark.parametrize(
    "line",
    [
        "...",
        "...rest,",
        "[...rest]",
        "...other",
        "f(a, ...rest)",
        "# the rest is handled by the caller",
        "# Loading...",
        "# unchanged files are skipped",
    ],
)
def test_real_code_is_no_placeholder(line):
    refuse_slips(CODE, f"line_0()\n{line}\n")


def test_a_placeholder_that_the_file_had_or_that_replaces_nothing_is_fine():
    refuse_slips(f"{CODE}// ... rest unchanged\n", "// ... rest unchanged\nnew()\n")
    refuse_slips(CODE, f"{CODE}// ... rest unchanged\n")


def test_line_numbers_from_a_listing_are_never_written():
    with pytest.raises(GhostlineError, match="line numbers"):
        refuse_slips("a\nb\nc\n", "a\n2|x\n3|y\n")
    refuse_slips("1|a\n2|b\n", "1|a\n2|c\n")
