import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.tools.optional.calculator import FUNCTIONS, calculate


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        (" 2 + 3 * 4", 14),
        ("-2 ** 2 + 7 // 2", -1),
        ("2 ** 100", 1267650600228229401496703205376),
        ("0xff & ~1 << 4", 224),
        ("round(math.sqrt(2) * pi, 3)", 4.443),
        ("round(math.pi, 2)", 3.14),
        ("comb(52, 5)", 2598960),
    ],
)
def test_arithmetic(expression, value):
    assert calculate(expression) == value


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("__import__('os')", "not arithmetic"),
        ("(1).real", "not arithmetic"),
        ("'a' * 3", "not arithmetic"),
        ("1 +", "not an expression"),
        ("1 / 0", "division by zero"),
        ("(-1) ** 0.5", "not a real number"),
        ("9 ** 9 ** 9", "too large"),
        ("1 << 10 ** 12", "too large"),
        ("factorial(10 ** 9)", "too large"),
        ("round(1, -10 ** 9)", "too large"),
        ("1e308 * 10", "too large"),
        ("-" * 1_999 + "1", "nested too deeply"),
    ],
    ids=lambda text: text[:20],
)
def test_all_else_is_refused(expression, cause):
    with pytest.raises(GhostlineError, match=cause):
        calculate(expression)


def _combined(parts):
    signs = st.sampled_from(["+", "-", "*", "/", "//", "%", "**", "<<"])
    return st.builds("({} {} {})".format, parts, signs, parts) | st.builds(
        "{}({})".format, st.sampled_from(sorted(FUNCTIONS)), st.lists(parts, max_size=2).map(", ".join)
    )


@given(st.recursive((st.integers() | st.floats()).map(str), _combined, max_leaves=6))
def test_any_expression_ends_in_a_short_number_or_an_explanation(expression):
    with contextlib.suppress(GhostlineError):
        assert len(str(calculate(expression))) < 4_000


async def test_the_model_can_call_it_once_it_is_on(bench):
    assert "Unknown tool" in await bench.tool("calculate", expression="6 * 7")
    await bench.project.override({"extraTools": ["calculate"]})
    assert await bench.tool("calculate", expression="6 * 7") == "42"
