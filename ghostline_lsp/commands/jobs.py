"""`/jobs`: the commands that go on in the background."""

from ghostline_lsp.commands.base import Slash, Typed
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.permissions.questions import visible
from ghostline_lsp.process.jobs import Job
from ghostline_lsp.wording import one_line

COMMAND_CHARS = 80


async def _jobs(typed: Typed) -> None:
    running = [(_describe(typed, session_id, job), job) for session_id, job in typed.project.jobs]
    match typed.argument.split():
        case [] | ["stop"] if not running:
            typed.say("No background job is running.")
            return
        case []:
            typed.say("\n".join(["Running:", *(name for name, _ in running), "/jobs stop ends one."]))
            return
        case ["stop"]:
            chosen = await typed.choose("Stop a job", [(name, [(name, job)]) for name, job in running]) or []
        case ["stop", "all"]:
            chosen = running
        case ["stop", number]:
            here = [job for session_id, job in typed.project.jobs if session_id == typed.session_id]
            chosen = [(name, job) for name, job in running if job in here and str(job.number) == number]
        case _:
            raise GhostlineError("Use /jobs, /jobs stop, /jobs stop NUMBER or /jobs stop all.")
    if not chosen and typed.argument != "stop":
        raise GhostlineError("No such job is running in this chat. /jobs lists them.")
    for name, job in chosen:
        job.notes.append("The user stopped it.")
        await job.stop()
        typed.say(f"Stopped {name}")


def _describe(typed: Typed, session_id: str, job: Job) -> str:
    title = typed.project.transcripts.title(session_id)
    where = "" if session_id == typed.session_id else f" of “{one_line(title, 30)}”"
    return visible(f"job {job.number}{where}: {one_line(job.command, COMMAND_CHARS)}")


SLASHES = (Slash("jobs", "List the background jobs; `/jobs stop` ends one", _jobs),)
