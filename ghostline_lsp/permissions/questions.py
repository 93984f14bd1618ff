"""How the gate puts a question."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from ghostline_lsp.errors import Rejected
from ghostline_lsp.permissions.policy import Call, Decision
from ghostline_lsp.permissions.rules import Rule
from ghostline_lsp.settings import Settings
from ghostline_lsp.store.grants import Grant
from ghostline_lsp.user import ALLOW, APPLY, REJECT, Answer, Option, Question, Review, User, Verdict
from ghostline_lsp.workspace.workspace import Workspace

SAVE_AND_RUN = Option("save", "Save and run")
ALL_SANDBOXED = Option(
    "commands", "Allow all sandboxed commands in this project (they write to disk before review)"
)
LINE_CHARS = 160
MAX_NAMED_FILES = 8
REPEATED_CHARS = 30
"""An option does not repeat a longer command, which the title has just shown."""


def approval(call: Call, decision: Decision, workspace: Workspace, unsaved: Sequence[Path]) -> Question:
    options = [REJECT, APPLY if call.effect == "edit" else ALLOW]
    notes = [decision.reason] if decision.warn else []
    if unsaved:
        options.append(SAVE_AND_RUN)
        notes.append(f"it will not see unsaved text in {file_names(unsaved, workspace)}")
    if decision.offers:
        options += remembering(decision.offers, call.intent.command)
    if decision.offers_sandbox:
        options.append(ALL_SANDBOXED)
    note = f" ({'; '.join(notes)})" if notes else ""
    title, detail = call.intent.title + note, call.intent.detail
    if call.intent.process:
        # The code comes last, so that it cannot pass for a remark of ours.
        code = (call.intent.command or detail).strip("\n")
        title, detail = f"{_how_it_runs(call, workspace)}{note}: {headline(code)}", ""
        if headline(code) != code:
            detail = code
    return Question(visible(title), tuple(options), visible(detail, keep="\n\t"))


def remembering(offers: Sequence[Grant], command: str | None) -> tuple[Option, Option]:
    """The options that remember an approval for the session, and for good."""
    rules = [Rule(grant.rule) for grant in offers]
    names = visible(", ".join(f"`{rule.pattern or rule.tool}`" for rule in rules))
    if len(names) > REPEATED_CHARS and [rule.pattern for rule in rules] == [command]:
        names = "this command"
    for_session = Option("session", f"Allow {names} for this session")
    return for_session, Option("always", f"Always allow {names} in this project")


def rejection(answer: Answer) -> Rejected:
    why = (
        f": {answer.text}" if answer.text else ". Do not repeat it; go on without it, or ask what they want."
    )
    return Rejected.by_user(f"The user rejected this call{why}", answer.text)


def headline(code: str) -> str:
    """All the code if it fits a line, or else its start and how much more there is. Spaces are kept."""
    start = code[:LINE_CHARS].replace("\n", " ⏎ ")
    return start if len(code) <= LINE_CHARS else f"{start} … [{len(code) - LINE_CHARS:,} more characters]"


def file_names(paths: Sequence[Path], workspace: Workspace) -> str:
    names = ", ".join(map(workspace.label, paths[:MAX_NAMED_FILES]))
    return f"{names} and {len(paths) - MAX_NAMED_FILES:,} more" if len(paths) > MAX_NAMED_FILES else names


def _how_it_runs(call: Call, workspace: Workspace) -> str:
    words = ["Run" if call.intent.command else "Run Python"]
    words += [f"in {workspace.label(path)}" for path in call.paths if path != workspace.root]
    if "unsandboxed" in call.extras:
        words.append("outside the sandbox")
    if "network" in call.extras:
        words.append("with the network")
    if "time" in call.extras:
        words.append(f"for up to {call.intent.seconds:g} s")
    return " ".join(words)


def visible(text: str, keep: str = "") -> str:
    """`text` with control and invisible characters spelt out, so that what is shown is what will run."""
    return "".join(char if char.isprintable() or char in keep else ascii(char)[1:-1] for char in text)


class TimedUser:
    """Answers an approval for the user once `approvalTimeout` has passed."""

    def __init__(self, user: User, settings: Settings) -> None:
        self._user = user
        self.settings = settings

    async def ask(self, question: Question) -> Answer:
        if question.kind != "approval" and not question.from_model:
            return await self._user.ask(question)
        try:
            return await asyncio.wait_for(self._user.ask(question), self.settings.approval_timeout)
        except TimeoutError:
            if question.from_model:
                return Answer()
            return Answer(question.option("allow") if self._allows else REJECT, self._reason)

    async def review(self, review: Review) -> Verdict | None:
        if review.applied:
            return await self._user.review(review)
        try:
            return await asyncio.wait_for(self._user.review(review), self.settings.approval_timeout)
        except TimeoutError:
            if self._allows:
                return Verdict(frozenset(range(len(review.hunks))), others=True)
            return Verdict(reasons={0: self._reason}, others=False)

    async def show(self, name: str, text: str) -> None:
        await self._user.show(name, text)

    @property
    def _allows(self) -> bool:
        return self.settings.approval_timeout_answer == "allow"

    @property
    def _reason(self) -> str:
        return f"no answer within {self.settings.approval_timeout:g} s"
