"""The whole output of a command, for the model to search and page through."""

import re
from collections.abc import Iterator
from itertools import islice

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.permissions.secrets.redaction import redact
from ghostline_lsp.process.jobs import Job
from ghostline_lsp.process.output import MAX_LOG_BYTES, plain
from ghostline_lsp.search.patterns import LinePattern
from ghostline_lsp.tools.base import Result

LINE_CHARS = 1_000
"""A longer line is numbered in pieces, so that all of it can be reached."""
_LINE = re.compile(rf".{{1,{LINE_CHARS}}}|^$", re.MULTILINE)
MAX_FAILURES = 8
_FAILURE = re.compile(r"\b(?:FAIL(?:ED|URE)?|ERROR|FATAL|Traceback|panicked|not ok)\b|(?i:error)(?:\[\w+])?:")


def read_log(job: Job, search: str | None, start_line: int, chars: int) -> Result:
    """Blocking."""
    text = _text(job)
    pattern = LinePattern(search, is_regex=True) if search else None
    shown: list[str] = []
    ending = f"The output has {sum(1 for _ in _lines(text)):,} lines."
    for number, line in enumerate(islice(_lines(text), start_line - 1, None), start_line):
        if pattern is None or pattern.column_in(line) is not None:
            if (chars := chars - len(line) - 10) < 0:
                ending += f" Go on with start_line={number}."
                break
            shown.append(f"{number}|{line}")
    if job.output.log_is_full:
        ending += f" Only its first {MAX_LOG_BYTES // 10**6} MB were kept."
    return Result("\n".join([*(shown or ["No such line."]), f"[{ending}]"]), f"{len(shown)} lines")


def describe_cut(job: Job, shown: str) -> str:
    """Blocking. How to get what `shown` lacks, with the lines that the model would look for first."""
    note = f"To see what was left out, call check_job with job={job.number}, and search or start_line."
    if job.output.log is not None and (failures := "\n".join(_failures(_text(job), shown))):
        note += f" It has these lines:\n{failures}"
    return note


def _failures(text: str, shown: str) -> Iterator[str]:
    known, count = set(shown.split("\n")), 0
    for number, line in enumerate(_lines(text), 1):
        if count < MAX_FAILURES and line not in known and _FAILURE.search(line):
            known.add(line)
            count += 1
            yield f"{number}|{line[:200]}"


def _text(job: Job) -> str:
    if (log := job.output.log) is None:
        raise GhostlineError(f"The output of job {job.number} is no longer kept. Run the command again.")
    return redact(plain(log.decode(errors="replace"))).removesuffix("\n")


def _lines(text: str) -> Iterator[str]:
    """One at a time: as a list, short lines take many times the log's size."""
    return (line[0] for line in _LINE.finditer(text))
