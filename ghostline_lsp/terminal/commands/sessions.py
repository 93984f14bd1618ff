"""`ghostline-lsp sessions`."""

import json
import sys
import time
from argparse import Namespace
from pathlib import Path

from ghostline_lsp.commands import sessions
from ghostline_lsp.commands.transcript import replay
from ghostline_lsp.runtime import Runtime
from ghostline_lsp.terminal.opening import chosen_session, open_runtime
from ghostline_lsp.terminal.plain import plain
from ghostline_lsp.terminal.printer import Printer
from ghostline_lsp.terminal.styles import console


async def main(arguments: Namespace) -> int:
    actions = {"list": _list, "show": _show, "export": _export, "import": _import, "delete": _delete}
    async with open_runtime(arguments) as runtime:
        await actions[arguments.action or "list"](runtime, arguments)
    return 0


async def _list(runtime: Runtime, arguments: Namespace) -> None:
    found = await sessions.List(query=" ".join(arguments.words)).run(runtime)
    if arguments.json:
        print(json.dumps(found))
        return
    for each in found:
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(each["updated"]))
        print(plain(f"{each['sessionId']}  {when}  {each['title'] or 'Untitled'}"))
    if not found:
        print(f"No such sessions in {plain(str(runtime.workspace.root))}.", file=sys.stderr)


async def _show(runtime: Runtime, arguments: Namespace) -> None:
    session_id = await chosen_session(runtime, arguments.session)
    if arguments.json:
        print(json.dumps(await sessions.Show(session_id=session_id).run(runtime)))
        return
    printer = Printer(screen := console(), screen, prompts=True)
    for envelope in await replay(runtime.sessions, await runtime.sessions.load(session_id)):
        printer.draw(envelope)
    printer.end_line()


async def _export(runtime: Runtime, arguments: Namespace) -> None:
    session_id = await chosen_session(runtime, arguments.session)
    export = sessions.Export(session_id=session_id, format="json" if arguments.json else "markdown")
    text = (await export.run(runtime))["text"].rstrip("\n")
    print(plain(text) if sys.stdout.isatty() else text)


async def _import(runtime: Runtime, arguments: Namespace) -> None:
    print(await sessions.import_file(runtime, Path(arguments.file), arguments.file))


async def _delete(runtime: Runtime, arguments: Namespace) -> None:
    await sessions.Delete(session_id=arguments.session).run(runtime)
