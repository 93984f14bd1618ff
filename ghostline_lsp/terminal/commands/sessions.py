"""`ghostline-lsp sessions`."""

import json
import sys
import time
from argparse import Namespace
from pathlib import Path

from ghostline_lsp.commands.sessions import commands as sessions
from ghostline_lsp.items import Add, is_plain_end
from ghostline_lsp.runtime import Project
from ghostline_lsp.terminal.opening import chosen_session, open_project
from ghostline_lsp.terminal.plain import plain
from ghostline_lsp.terminal.printer import Printer
from ghostline_lsp.terminal.styles import console


async def main(arguments: Namespace) -> int:
    actions = {"list": _list, "show": _show, "export": _export, "import": _import, "delete": _delete}
    async with open_project(arguments) as project:
        await actions[arguments.action or "list"](project, arguments)
    return 0


async def _list(project: Project, arguments: Namespace) -> None:
    query = " ".join(arguments.words)
    found = await sessions.List(query=query, moved=arguments.moved).run(project)
    if arguments.json:
        print(json.dumps(found))
        return
    if not found and not arguments.moved:
        print(f"No such sessions in {plain(str(project.workspace.root))}.", file=sys.stderr)
        found = await sessions.List(query=query, moved=True).run(project)
    folder = None
    for each in found:
        if folder != (folder := each.get("folder")):
            print(plain(f"In {folder}, which is gone. `chat -s ID` goes on with one here:"), file=sys.stderr)
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(each["updated"]))
        print(plain(f"{each['sessionId']}  {when}  {each['title'] or 'Untitled'}"))
    if not found and arguments.moved:
        print("No such sessions in a folder that is gone.", file=sys.stderr)


async def _show(project: Project, arguments: Namespace) -> None:
    session_id = await chosen_session(project, arguments.session)
    if arguments.json:
        print(json.dumps(await sessions.Show(session_id=session_id).run(project)))
        return
    printer = Printer(screen := console(), screen, prompts=True)
    _, items = await project.transcripts.read(session_id)
    for item in items:
        if not is_plain_end(item):
            printer.draw(Add(item))
    printer.end_line()


async def _export(project: Project, arguments: Namespace) -> None:
    session_id = await chosen_session(project, arguments.session)
    export = sessions.Export(session_id=session_id, format="json" if arguments.json else "markdown")
    text = (await export.run(project))["text"].rstrip("\n")
    print(plain(text) if sys.stdout.isatty() else text)


async def _import(project: Project, arguments: Namespace) -> None:
    print(await sessions.import_file(project, Path(arguments.file), arguments.file))


async def _delete(project: Project, arguments: Namespace) -> None:
    await sessions.Delete(session_id=arguments.session).run(project)
