"""The shown session's transcript on its way to a plugin, with the questions that wait."""

from dataclasses import replace

from ghostline_lsp.events import to_json
from ghostline_lsp.items import Action, Add, Change, NoticeItem, QuestionItem, Remove, Reset, SummaryItem
from ghostline_lsp.runtime.transcript.transcripts import Transcripts
from ghostline_lsp.server.connection import Connection
from ghostline_lsp.server.plugin.protocol import TRANSCRIPT, OwnerParams, QuestionParams, ReviewParams


class TranscriptFeed:
    _transcripts: Transcripts

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._wanted = connection.client.handles("items")
        self._waiting: dict[str, QuestionParams | ReviewParams] = {}

    def follow(self, transcripts: Transcripts) -> None:
        """The project comes later than its user, who needs this feed."""
        self._transcripts = transcripts
        if self._wanted:
            transcripts.watchers.append(self._draw)

    def owner(self, session_id: str | None) -> tuple[str, tuple[Action, ...]]:
        """The label and the actions for a question of this session."""
        label, session = self._transcripts.owner(session_id), {"sessionId": session_id}
        show = Action("show", "Show that chat", "ghostline.session.resume", session)
        return label, (show, Action("stop", "Stop that run", "ghostline.cancel", session)) if label else ()

    def add_question(self, asked: QuestionParams | ReviewParams) -> None:
        if self._wanted:
            self._waiting[asked.id] = asked
            self._send(Add(_item(asked)))

    def remove_question(self, question_id: str) -> None:
        if asked := self._waiting.pop(question_id, None):
            self._send(Remove(_item(asked).id))

    def _draw(self, session_id: str | None, change: Change) -> None:
        if isinstance(change, Reset):
            for asked in list(self._waiting.values()):
                owner, actions = self.owner(asked.session_id)
                if owner != asked.owner:
                    self._waiting[asked.id] = replace(asked, owner=owner, actions=actions)
                    self._connection.notify(
                        OwnerParams.method, to_json(OwnerParams(asked.id, owner, actions))
                    )
            change = Reset(session_id, [*change.items, *map(_item, self._waiting.values())])
        answers_a_command = isinstance(change, Add) and change.item.run_id is None
        if answers_a_command or session_id in (None, self._transcripts.shown):
            self._send(change)
        elif isinstance(change, Add) and isinstance(change.item, SummaryItem):
            self._tell_of_end(session_id, change.item)

    def _tell_of_end(self, session_id: str | None, end: SummaryItem) -> None:
        """Of a run in a chat that is not shown. A stop is the user's own doing."""
        if end.status != "cancelled":
            owner, (show, _) = self.owner(session_id)
            self._send(Add(NoticeItem(f"{owner}: {end.line}", end.level, id=end.id, actions=(show,))))

    def _send(self, change: Change) -> None:
        self._connection.notify_soon(TRANSCRIPT, change.to_json)


def _item(asked: QuestionParams | ReviewParams) -> QuestionItem:
    if isinstance(asked, ReviewParams):
        detail, diff, approval = "", asked.diff[asked.diff.find("\n@@") + 1 :], True
    else:
        detail, diff, approval = asked.detail, "", asked.kind == "approval"
    answers = (
        Action("answer", option.label, "ghostline.answer", {"id": asked.id, "option": option.id})
        for option in asked.options
        if approval
    )
    return QuestionItem(
        *(asked.id, asked.title, asked.owner, detail, diff, asked.call_id),
        id=f"question.{asked.id}",
        run_id=asked.run_id,
        actions=(*answers, *asked.actions),
    )
