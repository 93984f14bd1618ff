"""What installed packages add through entry points."""

import asyncio
import logging
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.metadata import EntryPoint, entry_points
from typing import Any, get_args

from ghostline_lsp.extensions.foreign import MAX_NAME_CHARS, Found
from ghostline_lsp.permissions.intent import Effect
from ghostline_lsp.tools.base import Tool

log = logging.getLogger(__name__)

TOOLS_GROUP = "ghostline.tools"
SOURCES_GROUP = "ghostline.sources"


@dataclass(frozen=True)
class Loaded:
    objects: list[Any] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


class Plugins:
    """Looks once in a process, as that reads every installed package's metadata."""

    def __init__(self) -> None:
        self._points: list[EntryPoint] | None = None
        self._loaded: dict[str, Loaded] = {}

    async def scan(self) -> list[EntryPoint]:
        if self._points is None:
            self._points = await asyncio.to_thread(_scan)
        return self._points

    async def load(self, group: str, prepare: Callable[[Any], Any]) -> Loaded:
        """`prepare` turns what an entry point names into what is kept, or raises if it is unfit."""
        if group not in self._loaded:
            points = [point for point in await self.scan() if point.group == group]
            self._loaded[group] = await asyncio.to_thread(_load, points, prepare) if points else Loaded()
        return self._loaded[group]

    async def add_tools(self, found: Found) -> None:
        loaded = await self.load(TOOLS_GROUP, _checked_tool)
        found.tools += loaded.objects
        found.problems += loaded.problems


def _scan() -> list[EntryPoint]:
    points = entry_points()
    return sorted(point for group in (TOOLS_GROUP, SOURCES_GROUP) for point in points.select(group=group))


def _load(points: list[EntryPoint], prepare: Callable[[Any], Any]) -> Loaded:
    loaded = Loaded()
    for point in points:
        try:
            loaded.objects.append(prepare(point.load()))
        except (Exception, SystemExit) as error:
            log.exception("Could not load the entry point %s", point.value)
            loaded.problems.append(
                f"The plugin {point.name} ({point.value}) was left out: {error!r}. Update or uninstall it."
            )
    return loaded


def _checked_tool(tool: Any) -> type[Tool]:
    if not (isinstance(tool, type) and issubclass(tool, Tool)):
        raise TypeError("it is not a subclass of Tool")
    if tool.effect not in get_args(Effect):
        raise ValueError(f"its effect is not one of {', '.join(get_args(Effect))}")
    if not re.fullmatch(rf"[\w-]{{1,{MAX_NAME_CHARS}}}", tool.spec().name, re.ASCII):
        raise ValueError(f"its name is not up to {MAX_NAME_CHARS} letters, digits, _ and -")
    return tool
