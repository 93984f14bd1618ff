"""`/setup`: pick a service, give its key or address, pick a model, and see it answer."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import replace
from typing import Literal

from ghostline_lsp.commands.base import Slash, Typed
from ghostline_lsp.commands.models import MAX_PICKS, SetModel
from ghostline_lsp.commands.setup.candidates import (
    KEY_FIELDS,
    Candidate,
    at_address,
    endpoint_of,
    find_candidates,
)
from ghostline_lsp.commands.setup.saving import save_profile
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import Done
from ghostline_lsp.messages import Request, UserMessage
from ghostline_lsp.permissions.secrets.redaction import remember_key
from ghostline_lsp.permissions.secrets.stored_keys import store_key
from ghostline_lsp.providers.base import Endpoint
from ghostline_lsp.providers.catalog import list_models
from ghostline_lsp.providers.failures import ServiceError, explain
from ghostline_lsp.providers.keys import key_source
from ghostline_lsp.providers.meter import Meter, Pace
from ghostline_lsp.providers.model import Model
from ghostline_lsp.providers.retries import Call
from ghostline_lsp.providers.routing import chosen
from ghostline_lsp.runtime import Project, configuration
from ghostline_lsp.settings import Settings
from ghostline_lsp.user import Question
from ghostline_lsp.wording import one_line

GREETING = Request(
    "You are a coding assistant.", (), (UserMessage("Say hello to me, in one short sentence."),)
)
OWN_SERVER = "Your own server or gateway…"
OTHER_MODEL, OTHER_KEY, OTHER_SERVICE = "Another model…", "Another key…", "Another service…"
TRY_AGAIN = "Try again"

Say = Callable[[str, Literal["info", "warning", "error"]], None]


class _Dismissed(Exception):
    pass


class _KeyWanted(Exception):
    """The service refused the key, or the user has another."""


class Guide:
    """Nothing is stored or written until the model has answered."""

    def __init__(self, project: Project, say: Say) -> None:
        self._project, self._say = project, say

    async def run(self) -> bool:
        """False if the user left before the end."""
        await self._project.reload()
        try:
            while not await self._set_up(await self._pick_service()):
                pass
        except _Dismissed:
            self._say("The set-up was left, and nothing was changed.", "info")
            return False
        return True

    async def _pick_service(self) -> Candidate:
        settings = self._project.settings
        candidates = {each.label: each for each in await find_candidates(settings)}
        label = await self._pick("Where does your model run?", [*candidates, OWN_SERVER])
        title = "The server's address, such as http://localhost:8080/v1"
        while label == OWN_SERVER:
            address = await self._text(title)
            try:
                return Candidate("own", at_address(settings, address))
            except ValueError:  # What was typed is not repeated, since it may be the key.
                title = "That is no address. It begins with http:// or https://"
        return candidates[label]

    async def _set_up(self, candidate: Candidate) -> bool:
        """False to choose another service."""
        endpoint = endpoint_of(candidate.profile)
        if candidate.needs_key and not candidate.found:
            endpoint = await self._with_new_key(endpoint)
        while True:
            try:
                trial = await self._with_model(endpoint)
                answer = await self._greet(trial)
            except _KeyWanted as wanted:
                endpoint = await self._with_new_key(endpoint, str(wanted))
            except GhostlineError as error:
                self._say(str(error), "warning")
                step = await self._pick("That did not work.", [TRY_AGAIN, OTHER_KEY, OTHER_SERVICE])
                if step == OTHER_SERVICE:
                    return False
                if step == OTHER_KEY:
                    endpoint = await self._with_new_key(endpoint)
            else:
                await self._save(candidate, trial, answer)
                return True

    async def _with_new_key(self, endpoint: Endpoint, why: str = "") -> Endpoint:
        key = remember_key(await self._text(f"{why} API key for {endpoint.host}".lstrip(), secret=True))
        profile = endpoint.profile.model_copy(update=dict.fromkeys(KEY_FIELDS))
        return replace(endpoint, profile=profile, typed_key=key)

    async def _with_model(self, endpoint: Endpoint) -> Endpoint:
        names = await _models(endpoint)
        title = f"Which model at {endpoint.host}?"
        shown = names
        while True:
            more = [OTHER_MODEL, OTHER_KEY]
            name = await self._pick(title, [*shown[:MAX_PICKS], *more]) if shown else OTHER_MODEL
            if name == OTHER_KEY:
                raise _KeyWanted
            if name != OTHER_MODEL:
                break
            name = await self._text("The model's name, or a part of it" if names else "The model's name")
            shown = [each for each in names if name.lower() in each.lower()]
            if name in names or not shown:
                break
        return replace(endpoint, profile=endpoint.profile.model_copy(update={"model": name}))

    async def _greet(self, endpoint: Endpoint) -> str:
        """One short request, made the way that a run makes its own."""
        self._say(f"Asking {endpoint.profile.model} to say hello…", "info")
        settings = Settings.model_validate({"maxRetries": 1})
        meter = Meter(self._project.database, settings, "", "")
        async with aclosing(await Model.open(endpoint)) as model:
            await model.look_up()
            reply = await Call(GREETING, "main", meter, lambda _: None, settings, Pace()).answer(model)
        if not (answer := reply.text.strip()):
            raise GhostlineError(f"{endpoint.profile.model} sent an empty reply. Choose another model.")
        return answer

    async def _save(self, candidate: Candidate, endpoint: Endpoint, answer: str) -> None:
        project, file = self._project, configuration.user_file()
        told = [f"{endpoint.profile.model} says: {one_line(answer, 200)}"]
        if endpoint.typed_key:
            told.append(
                f"The key is in {await asyncio.to_thread(store_key, endpoint.root, endpoint.typed_key)}."
            )
        elif source := await asyncio.to_thread(key_source, endpoint):
            told.append(f"The key comes from {source}.")
        name = await asyncio.to_thread(save_profile, file, candidate.name, endpoint.profile)
        project.models.reopen()
        await project.reload()
        if chosen(project.settings) != name:
            await SetModel(model=name).run(project)
        self._say("\n".join([*told, f"It is your model now, saved in {file}."]), "info")
        loaded = await project.load_settings()
        if chosen(loaded.settings) != name:
            place = (
                ("model",) if chosen(loaded.settings) == loaded.settings.model else ("roles", "main", "model")
            )
            setting = f"`{'.'.join(place)}` in {configuration.source_of(place, loaded.given)}"
            self._say(f"After a restart, {setting} will win. Remove it there.", "warning")

    async def _pick(self, title: str, labels: list[str]) -> str:
        if (choice := (await self._project.user.ask(Question.pick(title, labels))).choice) is None:
            raise _Dismissed
        return choice.label

    async def _text(self, title: str, *, secret: bool = False) -> str:
        answer = await self._project.user.ask(Question(title, (), kind="text", secret=secret))
        if not (text := (answer.text or "").strip()):
            raise _Dismissed
        return text


async def _models(endpoint: Endpoint) -> list[str]:
    """The likeliest first. Empty for a service that does not list them."""
    try:
        names = await list_models(endpoint)
    except ServiceError as error:
        if error.kind == "key":
            had_one = await asyncio.to_thread(key_source, endpoint)
            raise _KeyWanted("That key was refused." if had_one else "It needs a key.") from None
        if error.kind in ("unreachable", "certificate", "proxy"):
            raise explain(error, endpoint, "none") from None
        return []
    if not names and endpoint.provider == "ollama":
        raise GhostlineError("Ollama has no model yet. Install one, as with `ollama pull qwen3`.")
    return sorted(names, key=lambda name: name != endpoint.service.default_model)


async def _setup(typed: Typed) -> Done | None:
    if typed.argument:
        raise GhostlineError("/setup takes no argument. It asks for what it needs.")
    return None if await Guide(typed.project, typed.say).run() else Done("cancelled")


SLASHES = (Slash("setup", "Set up a model: its service, its key and its name", _setup),)
