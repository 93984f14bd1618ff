"""Arithmetic, by walking the expression's syntax tree."""

import ast
import math
import operator
from collections.abc import Callable
from typing import Any

from pydantic import Field

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.permissions.intent import Intent, Permit
from ghostline_lsp.tools.base import Result, Tool
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.wording import one_line

MAX_BITS = 10_000
MAX_COUNT = 1_000
"""The largest argument of a function whose work grows with it."""

Number = int | float

OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
    ast.Invert: operator.invert,
}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    function.__name__: function
    for function in (
        *(abs, round, min, max, math.floor, math.ceil, math.gcd, math.factorial, math.comb, math.perm),
        *(math.sqrt, math.exp, math.log, math.log2, math.log10, math.hypot, math.degrees, math.radians),
        *(math.sin, math.cos, math.tan, math.asin, math.acos, math.atan, math.atan2),
    )
}
CONSTANTS = {"pi": math.pi, "e": math.e, "tau": math.tau}


class Calculate(Tool):
    """Evaluate arithmetic in Python syntax (** is power), with the usual math functions."""

    tool_name = "calculate"
    effect = "read"
    expression: str = Field(min_length=1, max_length=2_000)

    def intent(self) -> Intent:
        return Intent(f"Calculate {one_line(self.expression, 100)}")

    async def run(self, scope: Scope, permit: Permit) -> Result:
        value = str(calculate(self.expression))
        return Result(value, one_line(value, 60))


def calculate(expression: str) -> Number:
    try:
        return _value(ast.parse(expression.strip(), mode="eval").body)
    except SyntaxError as error:
        raise GhostlineError(f"That is not an expression: {error.msg}.") from error
    except OverflowError as error:
        raise GhostlineError("The result is too large.") from error
    except (RecursionError, MemoryError) as error:
        raise GhostlineError("That is nested too deeply. Calculate it in parts.") from error
    except (ArithmeticError, ValueError, TypeError) as error:
        raise GhostlineError(f"That has no value: {error}.") from error


def _value(node: ast.expr) -> Number:
    match node:
        case ast.Constant(int() | float() as number):
            return _checked(number)
        case ast.Name(name) | ast.Attribute(ast.Name("math"), name) if name in CONSTANTS:
            return CONSTANTS[name]
        case ast.UnaryOp(sign, operand) if type(sign) in OPERATORS:
            return _apply(OPERATORS[type(sign)], _value(operand))
        case ast.BinOp(left, sign, right) if type(sign) in OPERATORS:
            return _apply(OPERATORS[type(sign)], _value(left), _value(right))
        case ast.Call(ast.Name(name) | ast.Attribute(ast.Name("math"), name), arguments, []) if (
            name in FUNCTIONS
        ):
            return _apply(FUNCTIONS[name], *map(_value, arguments))
    known = ", ".join([*CONSTANTS, *FUNCTIONS])
    raise GhostlineError(
        f"{one_line(ast.unparse(node), 60)} is not arithmetic. The known names are: {known}."
    )


def _apply(function: Callable[..., Any], *values: Number) -> Number:
    if _would_take_long(function, values):
        raise OverflowError
    return _checked(function(*values))


def _would_take_long(function: Callable[..., Any], values: tuple[Number, ...]) -> bool:
    match function, values:
        case operator.pow, (int(base), int(exponent)):
            return (abs(base).bit_length() - 1) * exponent > MAX_BITS
        case operator.lshift, (_, shift):
            return shift > MAX_BITS
        case math.factorial | math.comb | math.perm, (first, *_):
            return values[-1] > MAX_COUNT or first > 2**64
    return function is round and any(abs(digits) > MAX_COUNT for digits in values[1:])


def _checked(value: object) -> Number:
    if not isinstance(value, Number):
        raise ValueError("it is not a real number")
    if value.bit_length() > MAX_BITS if isinstance(value, int) else not math.isfinite(value):
        raise OverflowError
    return value
