"""The one check that every tool call passes."""

import asyncio
import copy
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from ghostline_lsp.changes.reply import current_reply
from ghostline_lsp.errors import Rejected
from ghostline_lsp.locations import no_folder
from ghostline_lsp.messages import Mode
from ghostline_lsp.permissions import programs
from ghostline_lsp.permissions.intent import Effect, Enclosure, Intent, Permit, UsersLine
from ghostline_lsp.permissions.moves import guarded_by_move
from ghostline_lsp.permissions.policy import MAX_FOLDERS, SANDBOXED_COMMANDS, Call, Decision, Policy
from ghostline_lsp.permissions.questions import TimedUser, approval, rejection
from ghostline_lsp.permissions.rules import RuleBook, rule_book
from ghostline_lsp.permissions.shell import Words, read_line
from ghostline_lsp.permissions.tool_list import ToolList
from ghostline_lsp.search import git
from ghostline_lsp.settings import Settings
from ghostline_lsp.store.grants import Grant, add_grant, load_grants
from ghostline_lsp.user import Question, User
from ghostline_lsp.workspace.workspace import Workspace


class Sandbox(Protocol):
    """What the gate must know of this machine's sandbox."""

    async def enclosure_for(self, settings: Settings) -> tuple[Enclosure, str]: ...

    async def can_mount(self, enclosure: Enclosure) -> bool: ...


class Gate:
    """One for each run. Its sub-agents share it."""

    def __init__(
        self,
        settings: Settings,
        workspace: Workspace,
        user: User,
        sandbox: Sandbox,
        session_grants: set[Grant],
    ) -> None:
        self._workspace = workspace
        self._database = workspace.database
        self._sandbox = sandbox
        self._session_grants = session_grants
        self._run_grants: set[Grant] = set()
        self._users_line: UsersLine | None = None
        self._skill_grants: set[Grant] = set()
        self._tools: ToolList | None = None
        self._narrower: list[Gate] = []
        self._asking = asyncio.Lock()
        self.user = TimedUser(user, settings)
        """Whom to ask for any approval in this run."""
        self.configure(settings)

    def configure(self, settings: Settings) -> None:
        self._settings = self.user.settings = settings
        self._book: RuleBook = rule_book(settings.rules, tuple(self._workspace.roots))
        self._policy = Policy(settings, self._book)
        for gate in self._narrower:
            gate.configure(settings)

    def limited_to(self, tools: ToolList) -> "Gate":
        """This gate, with the same answers and grants, for a sub-agent that may use only these tools."""
        gate = copy.copy(self)
        gate._tools, gate._narrower = tools, []
        self._narrower.append(gate)
        return gate

    def allow_for_run(self, rules: Iterable[str]) -> None:
        """What a trusted skill allows."""
        self._skill_grants.update(map(Grant, rules))

    def approve_once(self, line: UsersLine) -> None:
        """The next call is not asked about if it runs this line. Deny rules and the sandbox still hold."""
        self._users_line = line

    def may_read(self, path: Path) -> bool:
        """For searches, listings, mentions and retrieval: no secret, and no rule against reading it."""
        return not self._book.closes(path)

    async def check(self, tool: str, effect: Effect, intent: Intent, mode: Mode) -> Permit:
        """Raises `Rejected`, with words for the model."""
        call, permit = await self._examine(tool, effect, intent, mode)
        users_line, self._users_line = self._users_line, None
        decision = await self._decide(call)
        if users_line and intent.command == users_line.command:
            return replace(
                permit, reason="the user gave it", read_only=decision.read_only, save=users_line.save
            )
        if _is_asked(call, decision):
            async with self._asking:
                # An answer to a call beside this one may have settled it meanwhile.
                if (decision := await self._decide(call)).ask:
                    return await self._ask(call, decision, permit)
        return _unasked(decision, permit)

    async def foresee(
        self, tool: str, effect: Effect, intent: Intent, mode: Mode
    ) -> tuple[Permit, list[Question]]:
        """What `check` would ask about a change, and return after a yes. Only for showing it to the user."""
        call, permit = await self._examine(tool, effect, intent, mode)
        if _is_asked(call, decision := await self._decide(call)):
            question = approval(call, decision, self._workspace, ())
            return replace(permit, review=not intent.always_ask), [question]
        return _unasked(decision, permit), []

    async def _examine(self, tool: str, effect: Effect, intent: Intent, mode: Mode) -> tuple[Call, Permit]:
        paths = {path: self._workspace.resolve(path) for path in intent.paths}
        call = Call(
            tool,
            effect,
            intent,
            mode,
            tuple(paths.values()),
            lone_files=tuple(self._workspace.lone_files),
            skill_folders=tuple(self._workspace.skill_folders),
        )
        self._require_folder(call)
        if intent.process:
            call = await self._with_process(call)
        else:
            await self._refuse_secrets(call, paths)
        if tool == "rename_file" and len(call.paths) == 2:
            carried = await asyncio.to_thread(guarded_by_move, self._book, *call.paths)
            call = replace(call, carried=tuple(carried))
        if self._tools and not intent.internal:
            self._policy.refuse_unlisted(call, self._tools)
        return call, Permit(paths, enclosure=call.enclosure, extras=call.extras)

    def _require_folder(self, call: Call) -> None:
        root = self._workspace.root
        needs_one = call.intent.process or any(path.is_relative_to(root) for path in call.paths)
        if needs_one and root == no_folder():
            usable = ", ".join(map(self._workspace.label, call.lone_files))
            raise Rejected(
                "No folder is open. Open the project's folder in the editor, and ask again."
                + (f" Until then, only these open files can be read and edited: {usable}." if usable else "")
            )

    async def _with_process(self, call: Call) -> Call:
        command, extras = call.intent.command, set(call.intent.extras)
        line = None if command is None else await asyncio.to_thread(read_line, command)
        enclosure, no_sandbox = await self._sandbox.enclosure_for(self._settings)
        if (call.intent.seconds or 0) > self._settings.command_timeout:
            extras.add("time")
        if enclosure == "sandbox" and line:
            extras.update(*map(programs.needs, line.parts or line.suspects))
        if enclosure == "none" or "unsandboxed" in extras:
            extras -= {"network", "unsandboxed"} if enclosure == "none" else {"network"}
            enclosure = "none"
            if self._settings.sandbox == "required":
                why = no_sandbox or "this command needs to run outside it"
                raise Rejected(f"The setting sandbox is `required`, but {why}. Leave it to the user.")
        if enclosure == "wrapper" or self._settings.sandbox_network:
            extras.discard("network")
        if enclosure == "none" and line and line.parts:
            call = replace(call, git_runs_programs=await self._git_runs_programs(call, line.parts))
        return replace(call, line=line, enclosure=enclosure, extras=frozenset(extras), no_sandbox=no_sandbox)

    async def _git_runs_programs(self, call: Call, parts: tuple[Words, ...]) -> bool:
        if not any(words[0] == "git" and programs.only_reads(words, sandboxed=False) for words in parts):
            return False
        folders = {call.paths[0] if call.paths else self._workspace.root}
        for words in parts:
            if words[0] == "cd" and len(folders) <= MAX_FOLDERS:
                folders |= {folder.joinpath(*words[1:2]) for folder in folders}
        return any([await git.configures_programs(folder) for folder in folders])

    async def _refuse_secrets(self, call: Call, paths: dict[str, Path]) -> None:
        for written, real in paths.items():
            # A link can hide a secret's name, or be the only thing that bears it.
            names = {real, self._workspace.locate(written)}
            if not any(self._book.keeps_secret(name, call.tool, call.effect) for name in names):
                continue
            if not real.is_dir() and (call.effect != "edit" or await self._workspace.exists(real)):
                tool = "edit_file" if call.effect == "edit" else "read_file"
                raise Rejected(
                    f"{written} may hold secrets, so it is closed. Go on without it. "
                    f"The user can open it with the allow rule {tool}({self._workspace.label(real)})."
                )

    async def _decide(self, call: Call) -> Decision:
        grants = [*self._session_grants, *(() if call.intent.mutates else self._run_grants)]
        grants += self._skill_grants
        decision = self._policy.decide(call, grants)
        if decision.ask and (stored := await load_grants(self._database, self._workspace.root)):
            return self._policy.decide(call, grants + stored)
        return decision

    async def _ask(self, call: Call, decision: Decision, permit: Permit) -> Permit:
        unsaved = await self._unsaved_and_unseen(call)
        question = approval(call, decision, self._workspace, unsaved)
        reply = current_reply.get() if call.intent.previews else None
        answer = await (reply.confirm(self.user, question) if reply else self.user.ask(question))
        if not (answer.choice and answer.approved):
            raise rejection(answer)
        if answer.choice.kind == "session":
            self._session_grants.update(decision.offers)
        elif answer.choice.kind == "always":
            for grant in decision.offers:
                await add_grant(self._database, self._workspace.root, grant)
        elif answer.choice.kind == "commands":
            await add_grant(self._database, self._workspace.root, SANDBOXED_COMMANDS)
        elif call.intent.host and not call.intent.mutates:
            self._run_grants.update(decision.offers)
        return replace(
            permit,
            review=call.intent.previews and not call.intent.always_ask,
            reason=f"the user: {answer.choice.label}" + (f" ({answer.text})" if answer.text else ""),
            read_only=decision.read_only,
            save=answer.choice.kind == "save" if unsaved else None,
        )

    async def _unsaved_and_unseen(self, call: Call) -> list[Path]:
        """The files that could be saved for a process which would otherwise see their old state."""
        if not call.intent.process or call.must_not_change or not self._workspace.editor.can_save:
            return []
        return [] if await self._sandbox.can_mount(call.enclosure) else list(await self._workspace.overlays())


def _is_asked(call: Call, decision: Decision) -> bool:
    """Whether the gate itself asks. About most changes the review does."""
    return decision.ask and (decision.before_review or not call.intent.previews)


def _unasked(decision: Decision, permit: Permit) -> Permit:
    if decision.ask:
        return replace(
            permit, review="always" if decision.warn else True, reason=f"reviewed: {decision.reason}"
        )
    return replace(permit, reason=f"allowed: {decision.reason}", read_only=decision.read_only)
