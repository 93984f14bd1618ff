"""What the model and the user are told of an edit that did not plainly succeed."""

from ghostline_lsp.changes.writer import Landed
from ghostline_lsp.text.lines import terminated, with_lf
from ghostline_lsp.text.patch import Patch, clipped

MAX_DIFF_CHARS = 2_000


def describe_doubt(name: str, landed: Landed) -> tuple[str, str]:
    """The result for the model and a warning for the user. Either is empty if there is nothing to say."""
    outcome = landed.outcome
    if outcome.garbled:
        warning = (
            f"The edit of {name} crossed typing that the editor had not yet sent, and seems to have "
            "hit the wrong lines. The editor's own undo takes it back."
        )
        return f"{warning} Read the file before going on.", warning
    unconfirmed = f"Sent the edit of {name}, but it is unconfirmed:"
    if outcome.found is None:
        silent = "the editor has not reported the new text, so it may not have been applied."
        return ("" if outcome.confirmed else f"{unconfirmed} {silent} Do not send it again."), ""
    meant, found = (terminated(with_lf(text)) for text in (landed.after, outcome.found))
    diff = clipped(Patch(name, meant, found).unified(context=1), MAX_DIFF_CHARS)
    advice = f"Read the file before going on. From what was meant to what is there:\n{diff}"
    if outcome.misapplied:
        warning = (
            f"The edit of {name} came out wrong in the editor, and could not be put right. This is a "
            "fault in Ghostline. The buffer is not saved, and /undo takes the edit back."
        )
        return f"{warning} {advice}", warning
    differs = (
        "the buffer differs from what was meant, and this editor does not say whether the user typed or "
        "the edit went wrong. Keep whatever may be typing."
    )
    return f"{unconfirmed} {differs} {advice}", ""
