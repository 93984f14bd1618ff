"""A worker and an auditor. A goal counts as reached only on the auditor's word and a passing check."""

import re
from dataclasses import dataclass

from ghostline_lsp.agent import system_prompt
from ghostline_lsp.agent.agent import Agent
from ghostline_lsp.agent.state import AgentScope
from ghostline_lsp.agent.subagents import subagent, under_heading
from ghostline_lsp.changes.edits import RunEdits
from ghostline_lsp.context.ask import Ask
from ghostline_lsp.messages import Attachment
from ghostline_lsp.text.patch import clipped
from ghostline_lsp.tools.commands import run_shell

MAX_DIFF_CHARS = 60_000
_VERDICT = re.compile(r"^[ *#>]*VERDICT[* ]*:[* ]*(done|mend|look up)\b", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class Audit:
    verdict: str
    findings: str

    @property
    def passed(self) -> bool:
        return self.verdict == "done"


async def work_until_audited(lead: Agent, worker: Agent, task: str, check: str | None) -> Audit:
    """Have `worker` mend what each audit finds, up to the limit. Returns the last audit."""
    limit = lead.scope.settings.max_audits
    for number in range(1, limit + 1):
        async with under_heading(lead, f"Audit {number} of at most {limit}") as heading:
            audit = await _audit(heading.scope, task, check, lead.history.notes["runs"])
            heading.status, heading.summary = "ok" if audit.passed else "error", audit.verdict
        if audit.passed or number == limit:
            break
        await worker.follow(system_prompt.MEND[audit.verdict].format(findings=audit.findings))
    return audit


async def _audit(scope: AgentScope, task: str, check: str | None, run_ids: list[str]) -> Audit:
    runs = (RunEdits(scope.workspace, scope.user, scope.settings, scope.session_id, each) for each in run_ids)
    diff = "".join([await run.diff() for run in runs])
    evidence = [Attachment("diff", clipped(diff, MAX_DIFF_CHARS) or "No file has been changed.")]
    failure = ""
    if check:
        result = await run_shell(scope, check)
        evidence.append(Attachment("check", result.text, check))
        failure = "" if result.status == "ok" else f"\nThe check `{check}` fails:\n{result.text}"
    ask = Ask(system_prompt.AUDIT_TASK.format(task=task), attachments=tuple(evidence), mode="ask")
    auditor = await subagent(scope, ask, "audit")
    findings = await auditor.follow(system_prompt.AUDIT)
    if not _VERDICT.search(findings):
        findings += "\n" + await auditor.follow(system_prompt.NO_VERDICT)
    verdict = ["mend", *_VERDICT.findall(findings)][-1].lower()
    if failure and verdict == "done":
        return Audit("mend", failure.strip())
    return Audit(verdict, _VERDICT.sub("", findings).strip(" *\n") + failure)
