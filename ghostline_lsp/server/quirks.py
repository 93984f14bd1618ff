"""Where an editor departs from the usual reading of LSP. The next editor is a row of `QUIRKS`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Quirks:
    focuses_every_document: bool = False
    """Whatever it is shown takes the focus, and the user's next keys would run there as commands."""
    reads_false_as_true: bool = False
    """It takes the focus for `takeFocus: false`, so the field must be left out."""
    hides_progress_text: bool = False
    """By default it draws only a spinner or a percentage."""
    draws_only_when_idle: bool = False
    """It does not draw a document that is followed at once by a prompt."""
    splits_for_every_document: bool = False
    """Each document gets a new window, which closes only when its file is deleted."""
    attaches_to_chats: bool = False
    """It reports on a chat file that it is shown, so an answer can stream into it."""
    never_attaches_to_chats: bool = False
    """It shows a chat file as it was when opened, and cannot send from it."""
    prints_edit_labels: bool = False
    """An edit's label would hide our own messages."""
    long_messages_take_a_key: bool = False
    """A message that is wider than the screen ends in a prompt, which swallows the next key."""
    drops_line_breaks: bool = False
    """A message is drawn on one line, with nothing between its lines."""
    never_asks_before_edits: bool = False
    """So an edit that it does not report on has not been declined."""
    never_skips_edits: bool = False
    """So an edit that did not arrive was declined by the user, and was not stale."""
    stalls_after_prompts: bool = False
    """After a prompt it reports no change until the next key, so an edit needs other proof."""
    shows_only_first_choice: bool = False
    """A prompt starts with its first choice typed in, and lists no other."""
    hides_carriage_returns: bool = False
    """It shows CRLF as LF and converts back on saving, so a CR that it is sent may be doubled."""
    reports_edits_in_parts: bool = False
    """It applies ranges from the bottom up, and reports the first at once if it has been idle."""
    keeps_final_newline_off: bool = False
    """A file that it opened without one is reported without one, whatever it is sent and later saves."""
    plugin_edits_atomically: bool = False
    """Our plugin applies an edit, reports it and answers before the editor reads another key."""
    commands_have_no_place: bool = False
    """Its user types a command's arguments, and cannot add the file or the cursor to them."""
    user_chooses_folders: bool = False
    """It never guesses a folder from a file, so even the home folder was opened on purpose."""


QUIRKS = {
    "Neovim": Quirks(
        draws_only_when_idle=True,
        splits_for_every_document=True,
        attaches_to_chats=True,
        prints_edit_labels=True,
        long_messages_take_a_key=True,
        never_asks_before_edits=True,
        reports_edits_in_parts=True,
        keeps_final_newline_off=True,
        plugin_edits_atomically=True,
    ),
    "Emacs": Quirks(plugin_edits_atomically=True),
    "Eglot": Quirks(
        reads_false_as_true=True,
        hides_progress_text=True,
        never_attaches_to_chats=True,
        never_skips_edits=True,
        stalls_after_prompts=True,
        shows_only_first_choice=True,
        hides_carriage_returns=True,
        plugin_edits_atomically=True,
    ),
    "Visual Studio Code": Quirks(user_chooses_folders=True),
    "code-server": Quirks(user_chooses_folders=True),
    "helix": Quirks(
        focuses_every_document=True,
        hides_progress_text=True,
        never_asks_before_edits=True,
        commands_have_no_place=True,
        drops_line_breaks=True,
    ),
}
"""By `clientInfo.name`."""
