"""Listing and switching models."""

from itertools import groupby, islice
from typing import Any

from pydantic import Field

from ghostline_lsp.commands.base import Command, Slash, Typed
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import to_json
from ghostline_lsp.messages import Role
from ghostline_lsp.providers.catalog import offers
from ghostline_lsp.runtime import Project

MAX_PICKS = 12
"""For each service. A gateway offers hundreds, and some editors draw a button for each."""


class ListModels(Command):
    """The profiles, and the models of each service that answers.

    Returns `[{name, provider, model, profile, current}]`.
    """

    command_name = "model.list"

    async def run(self, project: Project) -> Any:
        current = await _current(project)
        return [
            {**to_json(offer), "current": f"{offer.provider}/{offer.model}" == current}
            for offer in await offers(project.settings)
        ]


class SetModel(Command):
    """Use another model from the next step on, until the server exits.

    Returns `{name, contextTokens, tools}`.
    """

    command_name = "model.set"

    model: str = Field(min_length=1)
    """A `name` from the list, or anything else that the `model` setting takes."""
    role: Role = "main"

    async def run(self, project: Project) -> Any:
        info = await project.models.try_out(self.model)
        await project.override({"roles": _roles_with(project, self.model, self.role)})
        return {"name": info.name, "contextTokens": info.context_tokens, "tools": info.tools}


async def _current(project: Project) -> str | None:
    try:
        return (await project.models.info()).name
    except GhostlineError:
        return None


def _roles_with(project: Project, model: str, role: Role) -> dict[Role, Any]:
    roles = {name: each.model_dump() for name, each in project.settings.roles.items()}
    return {**roles, role: {**roles.get(role, {}), "model": model}}


async def _pick(typed: Typed) -> str | None:
    services = groupby(await offers(typed.project.settings), lambda offer: offer.profile or offer.provider)
    names = [offer.name for _, listed in services for offer in islice(listed, MAX_PICKS)]
    if not names:
        current = await typed.project.models.info()
        typed.say(f"The model is {current.name}. Its service lists no others: name one with /model NAME.")
        return None
    return await typed.pick(f"Model (now {await _current(typed.project) or 'none'})", names)


async def _model(typed: Typed) -> None:
    if name := typed.argument or await _pick(typed):
        info = await typed.project.models.try_out(name)
        await typed.set(roles=_roles_with(typed.project, name, "main"))
        manner = "" if info.tools else " It cannot call tools, so it will write its edits as text."
        typed.say(f"The model is now {info.name}, with a window of {info.context_tokens:,} tokens.{manner}")


COMMANDS: tuple[type[Command], ...] = (ListModels, SetModel)
SLASHES = (Slash("model", "List the models, or switch to one", _model),)
