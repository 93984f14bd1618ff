"""Journals the commands that were cut short by a kill or a full store, from the snapshots that they left."""

import asyncio
from contextlib import suppress
from dataclasses import replace

from ghostline_lsp.changes.writer import Writer
from ghostline_lsp.lifetime import uncancellable
from ghostline_lsp.permissions.rules import rule_book
from ghostline_lsp.process import pack
from ghostline_lsp.process.compare import Comparison
from ghostline_lsp.process.shell import ShellHost
from ghostline_lsp.process.snapshot import Snapshot
from ghostline_lsp.settings import Settings
from ghostline_lsp.store.journal import Change, Journal
from ghostline_lsp.store.recovery import commands
from ghostline_lsp.store.recovery.commands import Unfinished
from ghostline_lsp.store.writer import is_alive, process_name
from ghostline_lsp.tools.shell.journaling import journal_changes

NO_SNAPSHOT = "A command was cut short, and its snapshot is gone or damaged, so what it changed stays."


class Recovery:
    def __init__(self, host: ShellHost) -> None:
        self._host, self._workspace, self._database = host, host.workspace, host.workspace.database
        self._lock = asyncio.Lock()
        self._swept = False

    async def run(self, settings: Settings) -> None:
        """With nothing to recover, it costs one query."""
        async with self._lock:
            for command in await commands.listed(self._database):
                if command.workspace == str(self._workspace.root):
                    await uncancellable(self._recover(command, settings))
            if not self._swept:
                self._swept = True
                # In this order: a process that is gone cannot start to need its pack.
                abandoned = await asyncio.to_thread(pack.abandoned)
                if abandoned:
                    needed = {command.pack for command in await commands.listed(self._database)}
                    await asyncio.to_thread(pack.remove, abandoned, needed)

    async def _recover(self, found: Unfinished, settings: Settings) -> None:
        marker = pack.end_marker(found.pack, found.id)
        try:
            ended = min(found.deadline, marker.stat().st_mtime_ns)
        except OSError:
            if await asyncio.to_thread(is_alive, found.owner):
                return
            ended = found.deadline  # the whole machine went down
        command = replace(found, owner=process_name(), deadline=ended)
        if not await commands.update(self._database, command, found.owner):
            return
        marker.unlink(missing_ok=True)
        try:
            await self._journal(command, settings)
            await commands.remove(self._database, command)
        except BaseException:
            with suppress(OSError):
                marker.touch()  # for the next try
            raise
        self._swept = False

    async def _journal(self, command: Unfinished, settings: Settings) -> None:
        workspace = self._workspace
        writer = Writer(workspace, Journal(self._database, command.session_id, command.run_id))
        book = rule_book(settings.rules, tuple(workspace.roots))

        def compare() -> Comparison:
            before = Snapshot.load(command.pack, command.index, command.started)
            return Comparison(before, self._host.surveyor.survey(book), command.deadline)

        try:
            await journal_changes(workspace, writer.record, command, await asyncio.to_thread(compare))
        except (OSError, ValueError):
            await writer.record(Change.note(workspace.root, NO_SNAPSHOT))
