"""The `User` on a scrolling terminal, and the one who is not there."""

import asyncio
import os
import shlex
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from rich.text import Text

from ghostline_lsp.terminal.keyboard import SETTLE_SECONDS, Keyboard
from ghostline_lsp.terminal.printer import Printer
from ghostline_lsp.terminal.styles import document, key_of, styled
from ghostline_lsp.user import REJECT, Answer, Option, Question, Review, Verdict
from ghostline_lsp.workspace.disk import read_text

NOBODY = "Nobody is there to approve it. Go on without it, and say what you could not do."
WORDS = {"yes": "y", "no": "n", "all": "a", "hunks": "h", "": "n"}


class TerminalUser:
    def __init__(self, printer: Printer, keyboard: Keyboard) -> None:
        self._printer, self._keyboard = printer, keyboard

    async def ask(self, question: Question) -> Answer:
        self._printer.say(styled(question.title, "bold"))
        if question.secret:
            with self._keyboard.hidden():
                return Answer(text=await self._read(Text("It stays hidden as you paste it: ", "dim")))
        if question.kind == "text":
            return Answer(
                text=await (
                    self._edit(question.detail) if question.detail else self._read(Text("> ", "bold cyan"))
                )
            )
        if question.detail:
            self._printer.say(styled(question.detail.rstrip("\n")), 1)
        if question.kind == "pick":
            keys = {str(option.index + 1): option for option in question.options}
        else:
            keys = {key_of(option): option for option in sorted(question.options, key=_allow_first)}
        labels = {key: option.label for key, option in keys.items()}
        key, reason = await self._choose(labels, takes_words=question.from_model)
        return Answer(keys.get(key), reason)

    async def review(self, review: Review) -> Verdict | None:
        self._printer.say(styled(review.title, "bold"))
        self._printer.show_diff(review.diff)
        keys = {"y": "Keep", "n": "Revert"} if review.applied else {"y": "Apply", "n": REJECT.label}
        offered = keys | {"a": f"{keys['y']} this and the rest of the run"}
        key, reason = await self._choose(offered | ({"h": "Hunk by hunk"} if len(review.hunks) > 1 else {}))
        decisions = dict.fromkeys(range(len(review.hunks)), (key, reason))
        if key == "h":
            for index, hunk in enumerate(review.hunks):
                self._printer.show_diff(hunk.diff)
                decisions[index] = await self._choose(keys)
        if any(not each for each, _ in decisions.values()):
            return None
        accepted = frozenset(index for index, (each, _) in decisions.items() if each != "n")
        return Verdict(accepted, {index: why for index, (_, why) in decisions.items() if why}, key == "a")

    async def show(self, name: str, text: str) -> None:
        self._printer.say(document(name, text))

    async def _choose(self, keys: Mapping[str, str], *, takes_words: bool = False) -> tuple[str, str | None]:
        """The key, which is empty at the end of input, and any words that were typed in its place."""
        options = [Text.assemble((key, "bold cyan"), " ", styled(label)) for key, label in keys.items()]
        if "n" in keys:
            options.append(styled("or say why not", "dim"))
        self._printer.say(Text("\n" if sum(map(len, options)) > 90 else " · ").join(options), 1)
        await asyncio.sleep(SETTLE_SECONDS)
        while (typed := await self._read(Text("? ", "bold cyan"))) is not None:
            for key in (WORDS.get(typed.lower(), typed.lower()), typed.upper()):
                if key in keys:
                    return key, None
            if len(typed) > 1 and ("n" in keys or takes_words):
                return "n" if "n" in keys else "", typed
            if not typed:
                break
            self._printer.say(styled(f"Type one of {', '.join(keys)}. Enter alone cancels.", "dim"), 1)
        return "", None

    async def _read(self, prompt: Text) -> str | None:
        self._keyboard.forget_typing()
        self._printer.prompt(prompt)
        return await self._keyboard.line()

    async def _edit(self, draft: str) -> str | None:
        editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
        with tempfile.TemporaryDirectory(prefix="ghostline-") as folder:
            file, terminal = Path(folder, "draft.md"), self._keyboard.descriptor
            await asyncio.to_thread(file.write_text, draft, "utf-8")
            line = f"{editor} {shlex.quote(str(file))}"
            editing = await asyncio.create_subprocess_shell(line, stdin=terminal, stdout=terminal)
            return None if await editing.wait() else (await asyncio.to_thread(read_text, file)).strip()


def _allow_first(option: Option) -> bool:
    return option.kind != "allow"


class Nobody:
    """With no terminal, whatever needs approval is rejected and named, never waited for."""

    def __init__(self, warn: Callable[[str], None], show: Callable[[str], None]) -> None:
        self._warn, self._show = warn, show
        self.rejected = 0

    async def ask(self, question: Question) -> Answer:
        if question.kind != "approval":
            self._warn(f"There is no terminal to ask on: {question.title}")
            return Answer()
        self._name(question.title)
        # A reason would have a rejected plan drawn up again and again.
        is_plan = any(option.kind == "edit" for option in question.options)
        return Answer(REJECT, None if is_plan else NOBODY)

    async def review(self, review: Review) -> Verdict | None:
        self._name(review.title)
        return None if review.applied else Verdict(reasons={0: NOBODY})

    async def show(self, name: str, text: str) -> None:
        self._show(text)

    def _name(self, title: str) -> None:
        self.rejected += 1
        self._warn(f"Rejected, with no terminal to ask on (see --approval and --allow): {title}")
