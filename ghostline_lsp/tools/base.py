"""What a tool is, and what it is given to work with."""

import functools
import inspect
from abc import abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict

from ghostline_lsp.messages import CallStatus, Image, ToolCall, ToolSpec
from ghostline_lsp.permissions.intent import Effect, Intent, Permit
from ghostline_lsp.tools.scope import Scope

MAX_RESULT_CHARS = 30_000
"""A tool pages its own output below this, saying how to get the rest. The toolbox cuts what is longer."""


@dataclass(frozen=True)
class Result:
    """Written for two readers: `text` for the model, the rest for the user."""

    text: str
    summary: str = ""
    status: CallStatus = "ok"
    path: Path | None = None
    line_number: int | None = None
    added: int = 0
    removed: int = 0
    diff: str = ""
    images: tuple[Image, ...] = ()
    """For the model. They follow the round's results, since not every service takes one inside a result."""


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True, coerce_numbers_to_str=True)


class Tool(Arguments):
    """A subclass declares a tool once, and an instance is one call.

    The docstring is the description that the model reads, and the fields are the schema and the validator.
    """

    tool_name: ClassVar[str]
    effect: ClassVar[Effect]
    concurrent: ClassVar[bool] = False
    """May run beside its neighbours in a reply, as reads always do."""

    @classmethod
    @functools.cache
    def spec(cls) -> ToolSpec:
        schema = cls.model_json_schema()
        description = " ".join(inspect.cleandoc(cls.__doc__ or "").split())
        schema.pop("description", None)
        return ToolSpec(cls.tool_name, description, _plain(schema, schema.pop("$defs", {})))

    @abstractmethod
    def intent(self) -> Intent:
        """What the gate is asked to allow."""

    @abstractmethod
    async def run(self, scope: Scope, permit: Permit) -> Result:
        """Raise `GhostlineError` to give the model an error that it can act on."""


class ToolGroup(Tool):
    """Is offered in place of its members, and passes calls on to them. Each passes the gate as itself."""

    members: ClassVar[frozenset[str]]

    @classmethod
    @abstractmethod
    def member_call(cls, call: ToolCall) -> ToolCall:
        """The call of a member that `call` stands for, or else `call`."""


def _plain(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Without references, unions with null or titles: they cost tokens, and some services drop them."""
    schema = dict(schema)
    if reference := schema.pop("$ref", None):
        target = definitions[reference.rpartition("/")[2]]
        schema = {key: value for key, value in target.items() if key != "description"} | schema
    options = [option for option in schema.get("anyOf", ()) if option != {"type": "null"}]
    if len(options) == 1:
        del schema["anyOf"]
        schema = _plain(options[0], definitions) | schema
    if "items" in schema:
        schema["items"] = _plain(schema["items"], definitions)
    if "properties" in schema:
        schema["properties"] = {
            name: _plain(part, definitions) for name, part in schema["properties"].items()
        }
    noise = {
        "title",
        "default",
        "additionalProperties",
        "minimum",
        "minLength",
        "minItems",
        "exclusiveMinimum",
    }
    return {key: value for key, value in schema.items() if key not in noise}
