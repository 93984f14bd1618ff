"""`ghostline-lsp try`: choose a model and an editor, and fix a copy of the sample."""

import asyncio
import contextlib
import shutil
import subprocess
import sys
import tempfile
from argparse import Namespace
from pathlib import Path

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.process.sandbox.backends import can_mount, enclosure_for
from ghostline_lsp.providers.model import NO_MODEL
from ghostline_lsp.providers.reach import reach
from ghostline_lsp.runtime import Project
from ghostline_lsp.terminal import editors
from ghostline_lsp.terminal.disk import DiskEditor
from ghostline_lsp.terminal.printer import Printer
from ghostline_lsp.terminal.styles import console, styled
from ghostline_lsp.terminal.users import Nobody
from ghostline_lsp.tour import launch, printed
from ghostline_lsp.tour.script import CONNECT, TEST_COMMAND, Json
from ghostline_lsp.tour.service import scripted_model

SAMPLE = Path(__file__).with_name("sample")
SETTINGS: Json = {
    "mode": "agent",
    "strategy": "direct",
    "approval": "write",
    "rules": {"allow": [f"run_command({TEST_COMMAND})"]},
}
SECONDS_PER_WORD = 0.04


async def main(arguments: Namespace) -> int:
    printer = Printer(screen := console(), screen, prompts=True)
    editor = await _choose_editor(arguments.editor, printer)
    extension = await editors.extension_file() if editor and editor.editor.client == "vscode" else None
    folder = await asyncio.to_thread(_copy_sample)
    async with contextlib.aclosing(Project(DiskEditor(), Nobody(print, print), [folder], {})) as project:
        await project.reload()
        model = None if arguments.scripted else await _find_model(project, printer)
        sandboxed = await can_mount((await enclosure_for(project.settings))[0])
    scripted = "This tour is SCRIPTED: the model's words are fixed, and all else is real."
    printer.say(styled(f"The model is {model}." if model else scripted, "bold"))
    printer.say(styled(f"The sample project is in {folder}", "dim"))

    with contextlib.ExitStack() as service:
        connection = {} if model else service.enter_context(scripted_model(SECONDS_PER_WORD * bool(editor)))
        settings, done = SETTINGS | connection, True
        if editor:
            launch.open_in(editor, folder, settings, extension)
        else:
            done = await printed.play(folder, settings, printer, sandboxed=sandboxed)
            if not model:  # a real model's code runs only behind the gate
                printer.say(styled(await asyncio.to_thread(_test_result, folder), "bold"))
    printer.say(styled("`ghostline-lsp setup EDITOR` prints what to paste into your own configuration."))
    if not model:
        printer.say(styled(CONNECT, "bold"))
    return int(not done)


async def _choose_editor(wanted: str | None, printer: Printer) -> editors.Installed | None:
    if wanted == "none":
        return None
    if wanted != "vscode" and not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        printer.say(styled("With no terminal, a minimal built-in client is the editor.", "dim"))
        return None
    for name in [wanted] if wanted else launch.EDITORS:
        found = await editors.find(editors.EDITORS[name])
        if found and "remote-cli" in found.program:  # It would install into the user's own window.
            printer.say(styled("In a remote window, VS Code cannot open a profile for the tour.", "yellow"))
        elif found and found.is_suitable:
            return found
        elif found:
            printer.say(styled(f"Found {found}.", "yellow"))
    if wanted:
        raise GhostlineError(f"No suitable {editors.EDITORS[wanted].name} is on the PATH. Try --editor none.")
    printer.say(styled("With no editor to open, a minimal built-in client is the editor.", "dim"))
    return None


async def _find_model(project: Project, printer: Printer) -> str | None:
    try:
        return (await reach(project.models, project.settings))[0].name
    except GhostlineError as error:
        printer.say(styled("No model was found." if str(error) == NO_MODEL else str(error), "yellow"))
        return None


def _copy_sample() -> Path:
    """It is left behind, with whatever the user has typed in it."""
    project = Path(tempfile.mkdtemp(prefix="ghostline-try-")).resolve() / "basket"
    project.mkdir()
    for file in SAMPLE.glob("*.py"):
        shutil.copyfile(file, project / file.name)
    return project


def _test_result(project: Path) -> str:
    command = [sys.executable, "-B", "-m", "unittest"]
    tested = subprocess.run(command, cwd=project, capture_output=True, text=True, check=False)
    if tested.returncode:
        raise GhostlineError(f"The tests fail on the saved files:\n{tested.stderr}")
    return "The tests pass on the saved files."
