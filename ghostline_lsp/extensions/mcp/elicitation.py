"""A server's request for input, put to the user as questions. The model sees neither them nor the answers."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from ghostline_lsp.extensions.mcp.browser import open_page
from ghostline_lsp.permissions.questions import visible
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.user import Question, User
from ghostline_lsp.wording import counted, one_line

MAX_FIELDS = 50
ATTEMPTS = 3
MESSAGE_CHARS = 1_000

Schema = Mapping[str, Any]


@dataclass(frozen=True)
class Elicitation:
    message: str
    schema: Schema
    """The form's fields."""
    url: str = ""
    """A page to visit, in place of a form."""


@dataclass(frozen=True)
class Response:
    action: Literal["accept", "decline", "cancel"]
    content: dict[str, Any] | None = None


async def elicit(scope: Scope, server: str, request: Elicitation) -> Response:
    """Each question is a pick or a text, since `approvalTimeoutAnswer` can answer an approval."""
    heading = f"The MCP server {server} asks: {one_line(request.message, MESSAGE_CHARS)}"
    fields: Mapping[str, Schema] = request.schema.get("properties") or {}
    if len(fields) > MAX_FIELDS or (request.url and not request.url.startswith(("https://", "http://"))):
        return Response("decline")
    if request.url:
        title, agree = f"{heading} ({request.url})", "Open the page"
    else:
        title, agree = heading, f"Answer {counted(len(fields), 'question')}" if fields else "Accept"
    if not (agreed := await _pick(scope.user, title, [(agree, True), ("Decline", False)])):
        return Response("cancel" if agreed is None else "decline")
    if request.url:
        await open_page(request.url, scope.settings)
        return Response("accept")

    content = {}
    for name, field in fields.items():
        required = name in request.schema.get("required", ())
        words = ": ".join(filter(None, [field.get("title") or name, field.get("description")]))
        title = f"For {server}{'' if required else ' (optional)'}: {one_line(words, MESSAGE_CHARS)}"
        if (value := await _answer(scope.user, title, field, required)) is not None:
            content[name] = value
        elif required:
            return Response("cancel")
    return Response("accept", content)


async def _answer(user: User, title: str, field: Schema, required: bool) -> Any:
    """None if the user gives none."""
    from jsonschema import Draft202012Validator as Validator

    validator, problem = Validator(_without_references(field), format_checker=Validator.FORMAT_CHECKER), ""
    for _ in range(ATTEMPTS):
        if field.get("type") == "array":
            value = await _pick_several(user, problem + title, _choices(field.get("items", {})))
        elif choices := _choices(field):
            choices.sort(key=lambda choice: choice[1] != field.get("default"))
            value = await _pick(user, title, choices if required else [*choices, ("Skip", None)])
        else:
            value = await _type(user, problem + title, field)
        if value is None or not (error := next(validator.iter_errors(value), None)):
            return value
        problem = f"{one_line(error.message, 200)}. "
    return None


def _without_references(field: Schema) -> dict[str, Any]:
    """A form's fields are flat. A nested schema could make the validator fetch an address."""
    limits = ("type", "format", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems")
    return {key: field[key] for key in limits if key in field}


def _choices(field: Schema) -> list[tuple[str, Any]]:
    if field.get("type") == "boolean":
        return [("Yes", True), ("No", False)]
    if values := field.get("enum"):
        return list(zip(map(str, field.get("enumNames") or values), values, strict=False))
    titled = field.get("oneOf") or field.get("anyOf") or ()
    return [(str(each.get("title", each["const"])), each["const"]) for each in titled if "const" in each]


async def _pick(user: User, title: str, choices: list[tuple[str, Any]]) -> Any:
    answer = await user.ask(Question.pick(visible(title), (visible(label) for label, _ in choices)))
    return choices[answer.choice.index][1] if answer.choice else None


async def _pick_several(user: User, title: str, choices: list[tuple[str, Any]]) -> list[Any] | None:
    picked: list[Any] = []
    while left := [(f"Add {label}", value) for label, value in choices if value not in picked]:
        if (value := await _pick(user, title, [*left, ("Done", None)])) is None:
            break
        picked.append(value)
    return picked or None


async def _type(user: User, title: str, field: Schema) -> Any:
    default = field.get("default")
    # Not given as a draft, for which the terminal would start an editor.
    title += "" if default is None else f" [{default}]"
    if (typed := (await user.ask(Question(visible(title), (), kind="text"))).text) is None:
        return None
    if not (typed := typed.strip()):
        return default
    try:
        return json.loads(typed) if field.get("type") in ("number", "integer") else typed
    except ValueError:
        return typed
