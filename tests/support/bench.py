"""The runtime in the test's own process, on the disk. It is far quicker than a server."""

import inspect

from ghostline_lsp.commands import registry
from ghostline_lsp.context.ask import Ask
from ghostline_lsp.runtime import Project
from ghostline_lsp.terminal.disk import DiskEditor
from ghostline_lsp.user import Answer, Verdict
from tests.support.model import calls, says
from tests.support.transcript import Screen


class ScriptedUser:
    """Agrees to everything, unless `answer` or `verdict` is replaced. Either may be a coroutine function."""

    def __init__(self):
        self.questions, self.reviews, self.shown = [], [], []
        self.answer = lambda question: Answer(
            question.choices[question.kind == "approval"] if question.choices else None
        )
        self.verdict = lambda review: Verdict(frozenset(range(len(review.hunks))))

    async def ask(self, question):
        self.questions.append(question)
        answer = await _settled(self.answer(question))
        if isinstance(answer.choice, str):  # a test may pick by label, as a person does
            return Answer(question.options[question.choices.index(answer.choice)], answer.text)
        return answer

    async def review(self, review):
        self.reviews.append(review)
        return await _settled(self.verdict(review))

    async def show(self, name, text):
        self.shown.append((name, text))


async def _settled(value):
    return await value if inspect.isawaitable(value) else value


class Bench:
    def __init__(self, roots, model, settings, editor=None):
        self.model = model
        self.user = ScriptedUser()
        self.project = Project(editor or DiskEditor(), self.user, roots, {"the test": settings})
        self.envelopes = []
        self.project.listeners.append(self.envelopes.append)
        self.screen = Screen()
        self.project.transcripts.watchers.append(self._watch)

    def _watch(self, session_id, change):
        if session_id in (None, self.project.transcripts.shown):
            self.screen.apply(change.to_json())

    def events(self, kind=object):
        return [each.event for each in self.envelopes if isinstance(each.event, kind)]

    @property
    def session_id(self):
        return self.project.current_session_id

    async def start(self, prompt, *, queue=False, **more):
        """Begin a run or a slash command in the current session."""
        return await registry.submit(self.project, Ask(prompt, **more), self.session_id, queue=queue)

    async def ask(self, prompt, **more):
        """The `Done` event."""
        return await registry.outcome(await self.start(prompt, **more))

    async def type(self, text):
        """The same, for what is typed into a chat's input."""
        started = await registry.submit(self.project, Ask(text), self.session_id, from_input=True)
        return await registry.outcome(started)

    async def tool(self, tool, /, *, mode=None, **arguments):
        """Have the model make one call, and return the result that it reads."""
        self.model.script(calls((tool, arguments)), says("Done."))
        done = await self.ask("Go.", mode=mode)
        assert done.status == "done", done.error
        return self.model.requests[-1].tool_results[-1]

    async def command(self, name, /, **argument):
        return await registry.parse(registry.commands(), f"ghostline.{name}", argument).run(self.project)
