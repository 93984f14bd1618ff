"""`/diff` and `/commit`."""

import os
import shlex
from dataclasses import dataclass
from pathlib import Path

from ghostline_lsp.commands import registry
from ghostline_lsp.commands.base import Slash, Typed
from ghostline_lsp.context.commit_message import draft_message
from ghostline_lsp.context.sources.uncommitted import (
    NO_REPOSITORY,
    changed_files,
    file_diff,
    uncommitted_diff,
)
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import Done
from ghostline_lsp.permissions.questions import file_names, visible
from ghostline_lsp.runtime import Project
from ghostline_lsp.search.git import Git
from ghostline_lsp.user import Option, Question
from ghostline_lsp.wording import counted

MAX_DIFF_FILES = 500
MAX_DRAFT_FILES = 60
LISTED_FILES = 30
SCISSORS = "# This line and those below are left out. No message, no commit."
CANCEL = Option("reject", "Do not commit")
COMMIT = Option("allow", "Commit")
SAVE_AND_COMMIT = Option("allow", "Save, and commit")
LEAVE_OUT = Option("keep", "Commit only what is saved")


async def _diff(typed: Typed) -> None:
    workspace = typed.project.workspace
    under = workspace.resolve(typed.argument) if typed.argument else None
    await workspace.editor.flush()
    if diff := await uncommitted_diff(
        workspace, lambda path: not under or path.is_relative_to(under), MAX_DIFF_FILES
    ):
        await typed.project.user.show("uncommitted.diff", diff)
    else:
        where = f" in {typed.argument}" if typed.argument else ""
        typed.say(f"Nothing has changed{where} since the last commit.")


@dataclass(frozen=True)
class _Commit:
    """What would be committed: the staged files if there are any, or else every change."""

    git: Git
    root: Path
    staged: bool
    files: list[Path]
    secrets: list[Path]
    """New files that are closed to the model. They stay out, unless the user stages them."""

    @classmethod
    async def find(cls, project: Project, root: Path) -> "_Commit":
        git = await Git.open(root)
        if (changed := await changed_files(git, root)) is None:
            raise GhostlineError(f"{NO_REPOSITORY} `git init` makes one.")
        up = os.fsdecode((await git.run("rev-parse", "--show-cdup")).output).strip()
        staged = await _names(git, "diff", "--cached", "--name-only", "--no-relative", "--no-renames")
        if staged:
            return cls(
                git, root, True, [project.workspace.resolve(str(root / up / name)) for name in staged], []
            )
        new = [root / name for name in await _names(git, "ls-files", "--others", "--exclude-standard")]
        secrets = [path for path in new if not project.may_read(path)]
        return cls(git, root, False, [path for path in changed if path not in secrets], secrets)

    def command(self, message: str) -> str:
        commit = ["git", "commit", "-m", message]
        if self.staged:
            return shlex.join(commit)
        but = [f":(exclude,literal){path.relative_to(self.root).as_posix()}" for path in self.secrets]
        # Nothing is staged on the way, so a commit that a hook refuses can simply be made again.
        return f"{shlex.join(['git', 'add', '-N', '--no-all', '.', *but])} && {shlex.join([*commit, '.'])}"

    async def diff(self, project: Project) -> str:
        """For the model, so without the files that are closed to it."""
        workspace = project.workspace
        readable = [path for path in self.files if workspace.contains(path) and project.may_read(path)]
        if not (readable := readable[:MAX_DRAFT_FILES]):
            return ""
        if not self.staged:
            return "".join(
                [await file_diff(workspace, self.git, path, self.root, saved=True) for path in readable]
            )
        options = ("--cached", "--no-color", "--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty")
        shown = await self.git.run("--literal-pathspecs", "diff", *options, "--", *map(str, readable))
        return shown.output.decode(errors="replace")


async def _names(git: Git, command: str, *options: str) -> list[str]:
    listed = await git.run(command, "-z", *options)
    return list(filter(None, os.fsdecode(listed.output).split("\0")))


async def _commit(typed: Typed) -> Done:
    project, workspace = typed.project, typed.project.workspace
    if project.runs:
        raise GhostlineError(
            "A run is going on, and may change the files. Stop it first, or wait for its end."
        )
    here = (root for root in workspace.roots if typed.ask.path and typed.ask.path.is_relative_to(root))
    commit = await _Commit.find(project, next(here, workspace.root))
    await workspace.editor.flush()
    if unsaved := [path for path in await workspace.overlays() if path.is_relative_to(commit.root)]:
        if not await _settle_unsaved(typed, unsaved, commit):
            return _not_committed(typed)
        commit = await _Commit.find(project, commit.root)
    if commit.secrets:
        names = visible(file_names(commit.secrets, workspace))
        typed.say(f"Left out, as it may hold secrets: {names}. To commit it, use `git add`.", "warning")
    if not commit.files:
        raise GhostlineError("There is nothing to commit.")
    if not (message := await _message(typed, commit)):
        return _not_committed(typed)
    # As a run, so that the hooks' output shows, Stop ends them, and the model learns of the commit.
    arguments = {"command": commit.command(message), "cwd": str(commit.root), "sandbox": False}
    run = await registry.run_for_user(project, f"/commit {message}", typed.session_id, arguments, save=False)
    done = await run.wait()
    await project.inline.hunks()  # which notices that the committed ones are kept
    return done


def _not_committed(typed: Typed) -> Done:
    typed.say("Nothing was committed.")
    return Done("cancelled")


async def _settle_unsaved(typed: Typed, unsaved: list[Path], commit: _Commit) -> bool:
    """Save these files, or have the user agree to leave them out. False if they would rather not commit."""
    project, workspace = typed.project, typed.project.workspace
    can_save = workspace.editor.can_save and not commit.staged
    title = f"A commit would miss the unsaved text in {file_names(unsaved, workspace)}."
    if pending := await _pending_in(project, unsaved):
        title += f" That has {counted(pending, 'pending hunk')}."
    without = Option("allow", "Commit only what is staged" if commit.staged else LEAVE_OUT.label)
    options = (CANCEL, SAVE_AND_COMMIT, LEAVE_OUT) if can_save else (CANCEL, without)
    answer = await project.user.ask(Question(visible(title), options))
    if answer.choice == SAVE_AND_COMMIT:
        await workspace.editor.save(unsaved)
        if left := [path for path in await workspace.overlays() if path in unsaved]:
            raise GhostlineError(
                f"The editor did not save {file_names(left, workspace)}. Save it there first."
            )
    return answer.approved


async def _pending_in(project: Project, paths: list[Path]) -> int:
    return sum(hunk.path in paths for hunk in await project.inline.hunks())


async def _message(typed: Typed, commit: _Commit) -> str:
    """The message that the user agrees to, if they do."""
    project = typed.project
    unsaved = await project.workspace.overlays()
    title = f"Commit {counted(len(commit.files), 'staged file' if commit.staged else 'file')}"
    if pending := await _pending_in(project, [path for path in commit.files if path not in unsaved]):
        title += f", which keeps {counted(pending, 'pending hunk')}"
    if typed.argument:
        agreed = not pending or (await project.user.ask(Question(f"{title}?", (CANCEL, COMMIT)))).approved
        return typed.argument if agreed else ""
    names = [visible(project.workspace.label(path)) for path in commit.files[:LISTED_FILES]]
    if len(commit.files) > LISTED_FILES:
        names.append(f"and {len(commit.files) - LISTED_FILES:,} more")
    listing = "".join(f"# {name}\n" for name in names)
    edited = await typed.request(
        f"{title}. The message:", f"{await _draft(typed, commit)}\n\n{SCISSORS}\n{listing}"
    )
    return edited.partition(SCISSORS)[0].strip()


async def _draft(typed: Typed, commit: _Commit) -> str:
    typed.say("Drafting a commit message…")
    recent = await commit.git.run("log", "-10", "--no-merges", "--no-show-signature", "--format=%s")
    try:
        diff = await commit.diff(typed.project)
        async with typed.project.scope(typed.session_id) as (scope, history):
            return await draft_message(scope, diff, recent.output.decode(errors="replace"), history.messages)
    except GhostlineError as error:
        typed.say(f"No message was drafted. {error}", "warning")
        return ""


SLASHES = (
    Slash("diff", "Show what has changed since the last commit, or in the path named", _diff),
    Slash("commit", "Commit the changes, with a drafted message or the words after it", _commit),
)
