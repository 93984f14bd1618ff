"""The simulated plugin is like the first release's: it confirms no check, and reports after 0.4 s."""

import asyncio
import re
from types import SimpleNamespace

from lsprotocol import types

from tests.simulation.editors import PLUGIN
from tests.simulation.testing import at_desk


def undefined_names(text):
    """Every word in capitals is an error, unless a line defines it with `def`. A `todo` is a hint."""
    return [
        SimpleNamespace(
            range=types.Range(types.Position(number, 0), types.Position(number, 0)),
            message=f'"{word}" is undefined',
            severity=4 if word == "todo" else 1,
        )
        for number, line in enumerate(text.split("\n"))
        for word in re.findall(r"[A-Z]+|todo", line)
        if f"def {word}" not in text
    ]


async def checked(desk, name, text):
    desk.editor.checker = undefined_names
    path = await desk.open(name, text)
    await desk.workspace.editor.recheck([path], 2)
    return path


async def news(desk):
    found = await desk.edits.checks.news(desk.seen)
    return [f"{each.path.name}:{each.line + 1} {each.message.split()[0]}" for each in found]


@at_desk(PLUGIN)
async def test_edits_do_not_wait_and_one_wait_covers_all_their_files(desk):
    paths = [await checked(desk, f"{name}.txt", "ok\n") for name in "abcde"]
    clock = asyncio.get_running_loop().time  # A virtual one.
    for path in paths:
        started = clock()
        await desk.edit(path, "ok", "ok X" if path.stem == "c" else "fine todo")
        assert clock() - started < 0.4
    started = clock()
    assert await news(desk) == ['c.txt:1 "X"']
    assert clock() - started < 0.8


@at_desk(PLUGIN)
async def test_a_late_finding_comes_at_the_next_step_and_only_once(desk):
    path = await checked(desk, "a.txt", "ok\n")
    desk.new_run(diagnosticsWait=0.2)
    await desk.edit(path, "ok", "ok X")
    assert await news(desk) == []
    await desk.settle()
    assert await news(desk) == ['a.txt:1 "X"']
    await desk.edit(path, "ok", "moved\nok")
    await news(desk)
    await desk.settle()
    assert await news(desk) == []
    assert [each.line for each in await desk.edits.checks.remaining(desk.seen)] == [1]


@at_desk(PLUGIN)
async def test_a_finding_that_a_later_edit_may_have_cured_is_told_but_does_not_hold_up_the_end(desk):
    user, source = await checked(desk, "a.txt", "ok\n"), await checked(desk, "b.txt", "ok\n")
    await desk.edit(user, "ok", "X Y")
    await desk.edit(source, "ok", "def X")
    assert await news(desk) == ['a.txt:1 "X"', 'a.txt:1 "Y"']
    assert [each.message for each in await desk.edits.checks.remaining(desk.seen)] == ['"Y" is undefined']


@at_desk(PLUGIN)
async def test_of_two_with_one_message_the_new_one_is_named(desk):
    path = await checked(desk, "a.txt", "top\nold X\n")
    await desk.edit(path, "top", "new X")
    assert await news(desk) == ['a.txt:1 "X"']


@at_desk(PLUGIN)
async def test_what_the_user_types_before_or_after_the_edit_is_not_blamed_on_it(desk):
    path = await checked(desk, "a.txt", "one\n\ndef A\n\ntwo\n\nuse A\n\nthree\n")
    await desk.type(path, "one", "one BEFORE")
    await desk.edit(path, "def A", "gone")
    await desk.type(path, "three", "three AFTER")
    assert await news(desk) == ['a.txt:7 "A"']


@at_desk(PLUGIN)
async def test_in_a_file_never_checked_before_old_errors_are_not_blamed_on_the_edit(desk):
    desk.editor.checker = undefined_names
    path = desk.file("a.txt", "OLD\ndef A\nok\nuse A\n")
    await desk.edit(path, "def A", "gone", "ok", "NEW")
    assert await news(desk) == ['a.txt:3 "NEW"', 'a.txt:4 "A"']


@at_desk(PLUGIN)
async def test_what_a_checker_had_only_cleared_is_old_unless_the_edit_explains_it(desk):
    path = await checked(desk, "a.txt", "use OLD\nuse A\nok\n")
    desk.editor.checker = lambda text: []
    await desk.type(path, "ok", "ok\ndef A")
    await desk.workspace.editor.recheck([path], 2)
    desk.editor.checker = undefined_names
    await desk.edit(path, "def A", "gone")
    assert await news(desk) == ['a.txt:2 "A"']
