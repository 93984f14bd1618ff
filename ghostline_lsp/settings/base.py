"""What every group of settings has in common."""

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel


class Section(BaseModel):
    """A field's docstring is its entry in docs/settings.md."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        defer_build=True,
        extra="forbid",
        frozen=True,
        use_attribute_docstrings=True,
    )


class Harmless:
    """Marks, through `Annotated`, a setting that a project may choose before the user trusts it."""


def first_problem(error: ValidationError) -> str:
    """The key and what is wrong with it, as a clause."""
    first = error.errors()[0]
    return ": ".join([*map(str, first["loc"]), first["msg"].removeprefix("Value error, ")])
