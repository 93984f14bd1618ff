"""Settings from their layers, later ones winning."""

import os
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.locations import PROJECT_FOLDER, config_folder
from ghostline_lsp.permissions.rules import anchored
from ghostline_lsp.permissions.trust import is_trusted, tighten
from ghostline_lsp.settings import Settings, hints
from ghostline_lsp.settings.hints import KEYS, Place
from ghostline_lsp.store.database import Database
from ghostline_lsp.workspace.disk import read_text
from ghostline_lsp.workspace.repository import folders_above

FILE_NAME = "config.toml"
PROJECT_FILE = f"{PROJECT_FOLDER}/{FILE_NAME}"
MAX_FILE_BYTES = 1 << 20
ENVIRONMENT = {
    "GHOSTLINE_PROVIDER": "provider",
    "GHOSTLINE_MODEL": "model",
    "GHOSTLINE_BASE_URL": "baseUrl",
    "GHOSTLINE_APPROVAL": "approval",
}

Layer = dict[str, Any]


@dataclass(frozen=True)
class Loaded:
    settings: Settings
    warnings: tuple[str, ...]
    given: Mapping[str, Layer]
    """Each layer by its source, the winning one last."""


def user_file() -> Path:
    return config_folder() / FILE_NAME


def source_of(place: Place, layers: Mapping[str, Layer]) -> str:
    """The last layer that has a value there, or the most of the way there."""

    def depth(source: str) -> int:
        value: Any = layers[source]
        for reached, key in enumerate(place):
            if not isinstance(value, dict) or (value := value.get(key)) is None:
                return reached
        return len(place)

    return max(reversed(list(layers)), key=depth, default="the settings")


async def load(roots: Sequence[Path], database: Database, given: Mapping[str, object]) -> Loaded:
    """`given` holds the front end's layers, under the names that messages call them by.

    An unknown key is a warning. A wrong value is an error, since what would apply instead may be looser.
    """
    layers = _Layers()
    layers.add(str(user_file()), _parse(user_file()))

    root = roots[0]
    others = [folder for each in roots for folder in (*folders_above(each), each) if folder != root]
    for folder in dict.fromkeys(others):
        _add_restrictions(layers, folder)

    project_file = root / PROJECT_FILE
    project = layers.known(str(project_file), _parse(project_file))
    project.pop("hooks", None)  # extensions/hooks reads these, and adds them to the user's own
    if project and not await is_trusted(database, root, PROJECT_FILE, project_file.read_bytes()):
        _validate(_merge({}, project), {str(project_file): project})
        project, held = tighten(layers.merged, project)
        if held:
            layers.warnings.append(
                f"{project_file} is not trusted, so these do not apply: {', '.join(held)}. "
                "To trust it, use /trust or `ghostline-lsp trust`."
            )
    layers.add(str(project_file), project)

    for variable, key in ENVIRONMENT.items():
        layers.add(variable, {key: os.environ.get(variable, "").strip() or None})
    for source, layer in given.items():
        layers.add(source, layer)
    settings = _validate(layers.merged, layers.given)
    warnings = [*layers.warnings, *_unused_address(settings, layers.given)]
    return Loaded(settings, tuple(dict.fromkeys(warnings)), layers.given)


def check(given: Mapping[str, object]) -> None:
    """Raise for a wrong value or an unknown key in layers that the user has only just typed."""
    layers = _Layers()
    for source, layer in given.items():
        layers.add(source, layer)
    if layers.warnings:
        raise GhostlineError(layers.warnings[0].replace(" was ignored", ""))
    _validate(layers.merged, layers.given)


class _Layers:
    def __init__(self) -> None:
        self.merged: Layer = {}
        self.given: dict[str, Layer] = {}
        self.warnings: list[str] = []

    def add(self, source: str, layer: object) -> None:
        known = self.known(source, layer)
        self.merged = _merge(self.merged, known)
        self.given[source] = known

    def known(self, source: str, layer: object) -> Layer:
        if not layer:
            return {}
        if not isinstance(layer, dict):
            raise GhostlineError(f'The settings in {source} must be an object, such as {{"model": "…"}}.')
        for key in sorted(layer.keys() - KEYS):
            remedy = hints.for_unknown((key,))
            self.warnings.append(f"Unknown setting {key!r} in {source} was ignored. {remedy}")
        self.warnings += (
            hints.for_misplaced(place, source) for place in hints.unnoticed_misplacements(layer)
        )
        return {key: value for key, value in layer.items() if key in KEYS and value is not None}


def _add_restrictions(layers: _Layers, folder: Path) -> None:
    """The settings of a folder above the root, or of another root, apply as far as they tighten."""
    file = folder / PROJECT_FILE
    layer = layers.known(str(file), _parse(file))
    rules = _validate(_merge({}, layer), {str(file): layer}).rules
    if isinstance(layer.get("rules"), dict):
        for kind, texts in {"ask": rules.ask, "deny": rules.deny}.items():
            layer["rules"][kind] = [each for text in texts for each in anchored(text, folder)]
    layer, held = tighten(layers.merged, layer)
    if held:
        layers.warnings.append(
            f"These settings in {file} apply only where that folder is the one opened: {', '.join(held)}."
        )
    layers.add(str(file), layer)


def _merge(lower: Layer, upper: Layer, *, add_lists: bool = False) -> Layer:
    """Tables merge by key. Rules and hooks add up, so that no layer drops another's denial."""
    merged = dict(lower)
    for key, value in upper.items():
        below = merged.get(key)
        if value is None or (value == [] and not isinstance(below, list)):  # Lua sends {} as []
            continue
        if isinstance(value, dict):
            value = _merge(
                below if isinstance(below, dict) else {}, value, add_lists=key in ("rules", "hooks")
            )
        elif add_lists and isinstance(value, list) and isinstance(below, list):
            value = below + [each for each in value if each not in below]
        merged[key] = value
    return merged


def _validate(merged: Layer, layers: Mapping[str, Layer]) -> Settings:
    try:
        return Settings.model_validate(merged)
    except ValidationError as error:
        first = error.errors()[0]
    place, kind = first["loc"], first["type"]
    problem = first["msg"].removeprefix("Value error, ").replace("tuple", "list").rstrip(".") + "."
    if not place:
        raise GhostlineError(f"The settings do not fit together: {problem}")
    source = source_of(place, layers)
    setting = tuple(key for key in place if key != "[key]")  # pydantic's mark for a table's wrong key
    if (
        len(setting) > 1
        and setting[-1] in KEYS
        and (kind in ("extra_forbidden", "model_type") or setting != place)
    ):
        raise GhostlineError(hints.for_misplaced(setting, source))
    if kind == "extra_forbidden":
        problem = f"There is no such key. {hints.for_unknown(place)}"
    raise GhostlineError(f"The setting {'.'.join(map(str, place))!r} in {source} is wrong: {problem}")


def _unused_address(settings: Settings, layers: Mapping[str, Layer]) -> list[str]:
    """A profile with a service of its own ignores one that a later layer gives, such as `--base-url`."""
    profile = settings.profiles.get(settings.model or "")
    if not (profile and (profile.provider or profile.base_url)):
        return []
    later = list(layers)[list(layers).index(source_of(("model",), layers)) + 1 :]
    return [
        f"`{key}` in {source} does not apply, since `model` names the profile {settings.model!r}, which has "
        "its own service. Set `model` there too, or remove it."
        for source in later
        for key in ("baseUrl", "provider")
        if key in layers[source]
    ][:1]


def _parse(path: Path) -> Layer:
    try:
        if not path.is_file():
            return {}
        if path.stat().st_size > MAX_FILE_BYTES:
            raise GhostlineError(f"{path} is over 1 MB, which is too large for a settings file.")
        return tomllib.loads(read_text(path))
    except OSError as error:
        raise GhostlineError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        escapes = "hex value" in str(error) or "Unescaped" in str(error)
        remedy = "Put a path with backslashes in single quotes." if escapes else "Correct it and ask again."
        raise GhostlineError(f"{path} is not valid TOML: {error}. {remedy}") from error
