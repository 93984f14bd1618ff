"""What a chat model is asked for a suggestion, and how its reply is read."""

import re

from ghostline_lsp.messages import Attachment, Request, UserMessage
from ghostline_lsp.providers.wires.fill import Gap

CURSOR = "<CURSOR/>"
COMPLETE = f"""\
You complete code in an editor. Write the text that belongs at {CURSOR}: the rest of the line, or a short \
block if you are sure of it. Repeat nothing that is before or after the cursor, and explain nothing. Keep \
the file's indentation. Reply with <completion>TEXT</completion>, and leave TEXT empty if you are unsure."""

NEXT_EDIT = """\
You predict a programmer's next edit. Given their latest edits, find the one small change in this file that \
follows most surely, such as the next use of a name that they changed. Never undo their edits, and leave the \
lines that they are typing alone. Reply with NONE if nothing follows. Otherwise reply with one block, whose \
first part quotes whole lines that occur only once in the file:

<<<<<<< SEARCH
the lines as they are
=======
the lines as they should be
>>>>>>> REPLACE"""

FINISH = """\
Finish what my latest edits began. Work out from them what I am changing, and carry that through the \
project: callers, other uses, tests and docs. Keep what I wrote, and change nothing else. If my intent is \
unclear, ask."""

_TAGGED = re.compile(r"<completion>(.*?)(?:</completion>|\Z)", re.DOTALL)
_FENCED = re.compile(r"^```[^\n]*\n(.*?)(?:\n?^```|\Z)", re.DOTALL | re.MULTILINE)
_PROSE = re.compile(r"\s*((Sure|Certainly|Sorry)[,!.] |(Here|I|The|This|It|To|You)('\w+)? [a-z]+ )")


def completion_request(gap: Gap) -> Request:
    file = Attachment("file", f"{gap.prefix}{CURSOR}{gap.suffix}", gap.name)
    return Request(COMPLETE, (), (UserMessage("", (*gap.extras, file)),))


def completion_in(reply: str, gap: Gap) -> str:
    """Chat models add fences, talk, and start the line again, whatever they are told."""
    found = _TAGGED.search(reply)
    if not found and "```" not in reply and _PROSE.match(reply):
        return ""
    text = found[1] if found else reply
    text = (fenced[1] if (fenced := _FENCED.search(text)) else text).replace(CURSOR, "")
    typed = gap.prefix.rpartition("\n")[2]
    if not typed.strip():
        return text.lstrip("\n").removeprefix(typed)
    return text.lstrip().removeprefix(typed.lstrip()) if text.lstrip().startswith(typed.lstrip()) else text
