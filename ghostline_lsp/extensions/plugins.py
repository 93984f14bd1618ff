"""What installed packages add through entry points. Installing a package is its approval."""

import asyncio
import logging
import re
from collections.abc import Callable
from importlib.metadata import EntryPoint, entry_points
from typing import Any, TypeVar, get_args

from ghostline_lsp.extensions.files import Found
from ghostline_lsp.extensions.foreign import MAX_NAME_CHARS
from ghostline_lsp.permissions.intent import Effect
from ghostline_lsp.tools.base import Tool

T = TypeVar("T")
log = logging.getLogger(__name__)

TOOLS_GROUP = "ghostline.tools"
SOURCES_GROUP = "ghostline.sources"


class Plugins:
    """Looks once in a process, as that reads every installed package's metadata."""

    def __init__(self) -> None:
        self._points: list[EntryPoint] | None = None
        self._loaded: dict[str, Found[Any]] = {}

    async def scan(self) -> list[EntryPoint]:
        if self._points is None:
            self._points = await asyncio.to_thread(_scan)
        return self._points

    async def load(self, group: str, prepare: Callable[[Any], T]) -> Found[T]:
        """`prepare` turns what an entry point names into what is kept, or raises if it is unfit."""
        if group not in self._loaded:
            points = [point for point in await self.scan() if point.group == group]
            self._loaded[group] = await asyncio.to_thread(_load, points, prepare) if points else Found()
        return self._loaded[group]

    async def add_tools(self, found: Found[type[Tool]]) -> None:
        loaded = await self.load(TOOLS_GROUP, _checked_tool)
        found.items += loaded.items
        found.problems += loaded.problems


def _scan() -> list[EntryPoint]:
    points = entry_points()
    return sorted(point for group in (TOOLS_GROUP, SOURCES_GROUP) for point in points.select(group=group))


def _load(points: list[EntryPoint], prepare: Callable[[Any], T]) -> Found[T]:
    loaded: Found[T] = Found()
    for point in points:
        try:
            loaded.items.append(prepare(point.load()))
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
