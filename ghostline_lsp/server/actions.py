"""Code actions and lenses: the whole interface in an editor with no plugin."""

from collections.abc import Iterator
from typing import Any

from lsprotocol import types

from ghostline_lsp.changes.pending.inline import hunk_at
from ghostline_lsp.extensions.user_prompts import UserPrompt
from ghostline_lsp.messages import Mode
from ghostline_lsp.server.backend import Backend
from ghostline_lsp.server.positions import line_at
from ghostline_lsp.server.stock.comments import comment_on, comments_in
from ghostline_lsp.server.stock.marks import MARK_SOURCE
from ghostline_lsp.server.uris import to_path
from ghostline_lsp.wording import one_line

Kind = types.CodeActionKind

PRESETS: dict[str, tuple[str, Mode | None, str]] = {
    "explain": ("Explain", "ask", "Explain this code: what it does, and anything surprising in it."),
    "refactor": ("Refactor", None, "Refactor this code so that it is easier to read. Keep its behaviour."),
    "document": ("Document", None, "Document this code in the project's style. Change nothing else."),
    "tests": ("Write tests", None, "Write tests for this code in the project's style, and run them."),
}
"""Each action's title, mode and prompt."""
FIX_HERE = "Fix the problem here"
MAX_FIXES = 3
TITLE_CHARS = 60
SHORT_CHOICE_CHARS = 32


def code_actions(
    backend: Backend, params: types.CodeActionParams, own: list[UserPrompt]
) -> list[types.CodeAction]:
    """Editors ask on every cursor move, so this only looks at what is in memory."""
    offered = [
        *_answers(backend, params.text_document.uri),
        *_on_hunks(backend, params),
        *_at_cursor(backend, params, own),
        *_on_runs(backend, params.text_document.uri),
    ]
    if (
        params.context.trigger_kind == types.CodeActionTriggerKind.Automatic
        and params.range.start == params.range.end
    ):
        # Otherwise every line would get a light bulb.
        offered = [
            action
            for action in offered
            if action.kind == Kind.QuickFix and not action.title.endswith(FIX_HERE)
        ]
    if only := params.context.only:
        kinds = tuple(f"{getattr(kind, 'value', kind)}." for kind in only)
        return [action for action in offered if action.kind and f"{action.kind}.".startswith(kinds)]
    return offered


def code_lenses(uri: str, text: str) -> list[types.CodeLens]:
    return [
        types.CodeLens(
            types.Range(types.Position(comment.line, 0), types.Position(comment.line, 0)),
            types.Command(
                "Run with Ghostline", "ghostline.act", arguments=[_comment_argument(uri, comment.line)]
            ),
        )
        for comment in comments_in(text)
    ]


def _answers(backend: Backend, uri: str) -> Iterator[types.CodeAction]:
    for pending in backend.questions.pending.values():
        place = {"id": pending.id, "uri": uri}
        if pending.document and pending.document != to_path(uri):
            what = "diff" if pending.document.suffix == ".diff" else "details"
            yield _action(f"Show the {what}", "act", {"action": "show", **place}, Kind.QuickFix)
        for option in pending.options:
            choice = option.label
            # A long choice says by itself what it is about.
            title = (
                choice
                if len(choice) > SHORT_CHOICE_CHARS
                else f"{choice} · {one_line(pending.title, TITLE_CHARS)}"
            )
            yield _action(title, "act", {"action": "answer", "message": option.id, **place}, Kind.QuickFix)


def _on_hunks(backend: Backend, params: types.CodeActionParams) -> Iterator[types.CodeAction]:
    inline, uri, line = backend.project.inline, params.text_document.uri, params.range.start.line
    if inline.display == "plugin":
        return
    here = inline.pending.hunks(path) if (path := to_path(uri)) else []
    if hunk := hunk_at(here, line):
        yield _action("Keep this hunk", "hunks.keep", {"ids": [hunk.id]}, Kind.QuickFix)
        yield _action("Reject this hunk", "hunks.reject", {"ids": [hunk.id]}, Kind.QuickFix)
    count = inline.pending.count
    if count > bool(hunk):
        yield _action("Go to the next hunk", "hunks.next", {"uri": uri, "line": line, "show": True})
        yield _action(f"Keep all pending hunks ({count})", "hunks.keep", {})
        yield _action(f"Reject all pending hunks ({count})", "hunks.reject", {})
    if 1 < len(here) < count:
        yield _action("Keep this file's hunks", "hunks.keep", {"uri": uri})
        yield _action("Reject this file's hunks", "hunks.reject", {"uri": uri})
    if inline.decisions.any_made:
        yield _action("Take back the last keep or reject", "hunks.undo", {})


def _at_cursor(
    backend: Backend, params: types.CodeActionParams, own: list[UserPrompt]
) -> Iterator[types.CodeAction]:
    uri, start, end = params.text_document.uri, params.range.start, params.range.end
    if (path := to_path(uri)) is None or path.is_relative_to(backend.screen.folder):
        return
    if backend.chats.owns(path):
        yield _action("Send", "act", {"action": "send", "uri": uri}, Kind.QuickFix)
        return
    if comment := comment_on(line_at(backend.editor.text(path) or "", start.line), start.line):
        yield _action(
            f"Run “{one_line(comment.prompt, TITLE_CHARS)}”",
            "act",
            _comment_argument(uri, start.line),
            Kind.QuickFix,
        )

    place = {"uri": uri, "range": span_json(params.range)}
    given = [each for each in params.context.diagnostics if each.source != MARK_SOURCE]
    problems = [(each.range.start.line, _plain(each.message)) for each in given] or [
        (each.line, each.message)
        for each in backend.editor.diagnostics(path)
        if start.line <= each.line <= end.line
    ]
    for line, message in problems[:MAX_FIXES]:
        argument = {"action": "fix", **place, "line": line, "message": message}
        yield _action(f"Fix “{one_line(message, TITLE_CHARS)}”", "act", argument, Kind.QuickFix)
    if not problems and not backend.connection.client.handles("diagnostics"):
        # Stock Neovim keeps other servers' diagnostics from us.
        yield _action(FIX_HERE, "act", {"action": "fix", **place}, Kind.QuickFix)
    if backend.editor.recent.latest():
        session = backend.project.current_session_id
        yield _action("Finish what I started", "finish", {"uri": uri, "sessionId": session})
    for name, (title, _, _) in PRESETS.items():
        yield _action(
            title,
            "act",
            {"action": name, **place},
            Kind.RefactorRewrite if name == "refactor" else Kind.Refactor,
        )
    for prompt in own:
        yield _action(
            prompt.description or prompt.name, "act", {"action": "say", "message": f"/{prompt.name}", **place}
        )


def _on_runs(backend: Backend, uri: str) -> Iterator[types.CodeAction]:
    def slash(title: str, name: str) -> types.CodeAction:
        return _action(title, "act", {"action": "say", "message": f"/{name}", "uri": uri})

    project, last = backend.project, backend.last_run
    if project.runs:
        yield _action("Stop", "cancel", {})
    elif last and last.status != "done":
        if last.status == "failed":
            yield slash("Retry", "retry")
        yield slash("Continue", "continue")
    if jobs := len(project.jobs):
        yield slash(f"Stop a background job ({jobs} running)", "jobs stop")
    if project.workspace.runs and not project.runs:
        yield _action("Undo the last run", "undo", {})
        yield slash("Review the last run", "review")
    if not backend.connection.client.has_chat:
        yield _action("Open the chat", "act", {"action": "chat"})
    if (state := backend.suggestions.state) != "off":
        yield _action(f"{'Resume' if state == 'paused' else 'Pause'} completion", "completion.pause", {})
    yield slash("New chat", "new")
    yield slash("More…", "menu")


def _action(
    title: str, command: str, argument: dict[str, Any], kind: Kind = Kind.Refactor
) -> types.CodeAction:
    title = f"Ghostline: {title}"
    return types.CodeAction(
        title, kind.value, command=types.Command(title, f"ghostline.{command}", arguments=[argument])
    )


def _comment_argument(uri: str, line: int) -> dict[str, Any]:
    return {"action": "comment", "uri": uri, "line": line}


def span_json(span: types.Range) -> dict[str, dict[str, int]]:
    return {"start": _position(span.start), "end": _position(span.end)}


def _position(position: types.Position) -> dict[str, int]:
    return {"line": position.line, "character": position.character}


def _plain(message: str | types.MarkupContent) -> str:
    return message if isinstance(message, str) else message.value
