"""Settings from their layers, later ones winning."""

import difflib
import os
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import camel_case
from ghostline_lsp.locations import PROJECT_FOLDER, config_folder
from ghostline_lsp.permissions.rules import anchored
from ghostline_lsp.permissions.trust import is_trusted, tighten
from ghostline_lsp.settings import Settings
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
KEYS = frozenset(camel_case(name) for name in Settings.model_fields)

Layer = dict[str, Any]


@dataclass(frozen=True)
class Loaded:
    settings: Settings
    warnings: tuple[str, ...]


async def load(roots: Sequence[Path], database: Database, given: Mapping[str, object]) -> Loaded:
    """`given` holds the front end's layers, under the names that messages call them by.

    An unknown key is a warning. A wrong value is an error, since what would apply instead may be looser.
    """
    layers = _Layers()
    user_file = config_folder() / FILE_NAME
    layers.add(str(user_file), _parse(user_file))

    root = roots[0]
    others = [folder for each in roots for folder in (*folders_above(each), each) if folder != root]
    for folder in dict.fromkeys(others):
        _add_restrictions(layers, folder)

    project_file = root / PROJECT_FILE
    project = layers.known(str(project_file), _parse(project_file))
    if project and not await is_trusted(database, root, PROJECT_FILE, project_file.read_bytes()):
        _validate(_merge({}, project), dict.fromkeys(project, str(project_file)))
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
    return Loaded(_validate(layers.merged, layers.sources), tuple(layers.warnings))


def check(given: Mapping[str, object]) -> None:
    """Raise for a wrong value or an unknown key in layers that the user has only just typed."""
    layers = _Layers()
    for source, layer in given.items():
        layers.add(source, layer)
    if layers.warnings:
        raise GhostlineError(layers.warnings[0].replace(" was ignored", ""))
    _validate(layers.merged, layers.sources)


class _Layers:
    def __init__(self) -> None:
        self.merged: Layer = {}
        self.sources: dict[str, str] = {}
        self.warnings: list[str] = []

    def add(self, source: str, layer: object) -> None:
        known = self.known(source, layer)
        self.merged = _merge(self.merged, known)
        self.sources |= dict.fromkeys(known, source)

    def known(self, source: str, layer: object) -> Layer:
        if not layer:
            return {}
        if not isinstance(layer, dict):
            raise GhostlineError(f'The settings in {source} must be an object, such as {{"model": "…"}}.')
        for key in sorted(layer.keys() - KEYS):
            closest = difflib.get_close_matches(camel_case(key.replace("-", "_").lower()), KEYS, n=1)
            remedy = f"Did you mean {closest[0]!r}?" if closest else "docs/settings.md lists the settings."
            self.warnings.append(f"Unknown setting {key!r} in {source} was ignored. {remedy}")
        return {key: value for key, value in layer.items() if key in KEYS and value is not None}


def _add_restrictions(layers: _Layers, folder: Path) -> None:
    """The settings of a folder above the root, or of another root, apply as far as they tighten."""
    file = folder / PROJECT_FILE
    layer = layers.known(str(file), _parse(file))
    rules = _validate(_merge({}, layer), dict.fromkeys(layer, str(file))).rules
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
    """Tables merge by key. Rules add up, so that no layer drops another's denial."""
    merged = dict(lower)
    for key, value in upper.items():
        below = merged.get(key)
        if value is None or (value == [] and not isinstance(below, list)):  # Lua sends {} as []
            continue
        if isinstance(value, dict):
            value = _merge(below if isinstance(below, dict) else {}, value, add_lists=key == "rules")
        elif add_lists and isinstance(value, list) and isinstance(below, list):
            value = below + [each for each in value if each not in below]
        merged[key] = value
    return merged


def _validate(merged: Layer, sources: Mapping[str, str]) -> Settings:
    try:
        return Settings.model_validate(merged)
    except ValidationError as error:
        first = error.errors()[0]
        problem = "There is no such key" if first["type"] == "extra_forbidden" else first["msg"]
        problem = problem.removeprefix("Value error, ").replace("tuple", "list").rstrip(".")
        if not first["loc"]:
            raise GhostlineError(f"The settings do not fit together: {problem}.") from None
        name, source = ".".join(map(str, first["loc"])), sources.get(str(first["loc"][0]), "the settings")
        raise GhostlineError(f"The setting {name!r} in {source} is wrong: {problem}.") from None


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
