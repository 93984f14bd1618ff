"""A worker and an auditor. A goal is reached only when the auditor agrees and the check passes."""

import re
from dataclasses import dataclass

from ghostline_lsp.agent import system_prompt
from ghostline_lsp.agent.agent import Agent
from ghostline_lsp.agent.state import AgentScope
from ghostline_lsp.agent.strategies.submissions import GiveVerdict, Verdict, ask_for
from ghostline_lsp.agent.subagents import subagent, under_heading
from ghostline_lsp.changes.edits import RunEdits
from ghostline_lsp.context.ask import Ask
from ghostline_lsp.messages import Attachment
from ghostline_lsp.text.patch import clipped
from ghostline_lsp.tools.commands import run_shell

MAX_DIFF_CHARS = 60_000
_WRITTEN_VERDICTS: dict[str, Verdict] = {
    "done": "done",
    "needs_fix": "needs_fix",
    "needs_information": "needs_information",
    "mend": "needs_fix",
    "look up": "needs_information",
}
"""For a model that writes a `VERDICT:` line instead of calling the tool."""
_VERDICT_LINE = re.compile(
    rf"^[ *#>]*VERDICT[* ]*:[* ]*({'|'.join(_WRITTEN_VERDICTS)})\b", re.IGNORECASE | re.MULTILINE
)


@dataclass(frozen=True)
class Audit:
    verdict: Verdict
    findings: str

    @property
    def passed(self) -> bool:
        return self.verdict == "done"


async def work_until_audited(lead: Agent, worker: Agent, task: str, check: str | None) -> Audit:
    """Have `worker` fix what each audit finds, up to the limit. Returns the last audit."""
    limit = lead.scope.settings.max_audits
    for number in range(1, limit + 1):
        async with under_heading(lead, f"Audit {number} of at most {limit}") as heading:
            audit = await _audit(heading.scope, task, check)
            heading.status = "ok" if audit.passed else "error"
            heading.summary = audit.verdict.replace("_", " ")
        if audit.passed or number == limit:
            break
        await worker.follow(system_prompt.AFTER_AUDIT[audit.verdict].format(findings=audit.findings))
    return audit


async def _audit(scope: AgentScope, task: str, check: str | None) -> Audit:
    run_ids = scope.run.progress.run_ids
    runs = (RunEdits(scope.workspace, scope.user, scope.settings, scope.session_id, each) for each in run_ids)
    diff = "".join([await run.diff() for run in runs])
    evidence = [Attachment("diff", clipped(diff, MAX_DIFF_CHARS) or "No file has been changed.")]
    failure = ""
    if check:
        result = await run_shell(scope, check)
        evidence.append(Attachment("check", result.text, check))
        failure = "" if result.status == "ok" else f"\nThe check `{check}` fails:\n{result.text}"
    ask = Ask(system_prompt.AUDIT_TASK.format(task=task), attachments=tuple(evidence), mode="ask")
    audit = await _hear_verdict(await subagent(scope, ask, "audit", [GiveVerdict]))
    if failure and audit.passed:
        return Audit("needs_fix", failure.strip())
    return Audit(audit.verdict, audit.findings + failure)


async def _hear_verdict(auditor: Agent) -> Audit:
    """An auditor that gives no verdict, even when reminded, has not accepted the work."""
    written = ""
    for instruction in (system_prompt.AUDIT, system_prompt.NO_VERDICT):
        call, words = await ask_for(auditor, GiveVerdict, instruction)
        written = f"{written}\n{words}"
        findings = _VERDICT_LINE.sub("", written).strip(" *\n")
        if call:
            return Audit(call.verdict, call.findings or findings)
        if verdicts := _VERDICT_LINE.findall(written):
            return Audit(_WRITTEN_VERDICTS[verdicts[-1].lower()], findings)
    return Audit("needs_fix", findings)
