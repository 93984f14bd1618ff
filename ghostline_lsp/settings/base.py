"""What every group of settings has in common."""

from pydantic import BaseModel, ConfigDict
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
