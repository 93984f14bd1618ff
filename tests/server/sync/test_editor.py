import asyncio
from dataclasses import replace

import pytest
from lsprotocol import types

from ghostline_lsp.server.uris import to_path, to_uri
from ghostline_lsp.user import REJECT, Answer
from tests.simulation.editors import EGLOT, HELIX, NAIVE, NEOVIM, PLUGIN, STOCK, VS_CODE
from tests.simulation.testing import at_desk

SILENT = replace(NAIVE, closed_files="hide", reports_edits=False)


def ranges(edit):
    return [(each.range.start.line, each.range.end.line, each.new_text) for each in edit.edits]


def now():
    return asyncio.get_running_loop().time()


@at_desk(HELIX)
async def test_an_edit_is_whole_lines_with_a_version_and_touches_no_others(desk):
    path = await desk.open("a.txt", "a\n\fb\u2028\n🦆 c\nd\ne\n")
    await desk.edit(path, "c", "C", "e\n", "e\nf\n")
    [edit] = desk.editor.edits
    assert (edit.text_document.version, ranges(edit)) == (0, [(2, 3, "🦆 C\n"), (4, 5, "e\nf\n")])
    assert path.read_text() == "a\n\fb\u2028\n🦆 c\nd\ne\n"


@pytest.mark.parametrize("sent", [True, False])
@at_desk(NEOVIM, HELIX, VS_CODE, PLUGIN)
async def test_an_edit_that_crosses_typing_is_sent_again_and_lands_once(desk, sent):
    path = await desk.open("a.txt", "a\nb\n")
    await desk.type(path, "a", "A")

    def type_():
        desk.editor.type(path, "A", "typed\nA")
        if sent:
            desk.editor.flush(desk.editor.buffers[path])

    desk.editor.before_edit = type_
    result = await desk.edit(path, "b\n", "b\nnew\n")
    assert (desk.editor.text(path), len(desk.editor.edits)) == ("typed\nA\nb\nnew\n", 2)
    assert result.text == "Edited a.txt (+1 −0)."


@at_desk(NEOVIM, NAIVE)
async def test_an_edit_applied_in_spite_of_its_version_is_mended(desk):
    path = await desk.open("a.txt", "a\nb\n")
    buffer = desk.editor.buffers[path]
    desk.editor.before_edit = lambda: (desk.editor.type(path, "b", "typed\nb"), desk.editor.flush(buffer))[1]
    await desk.edit(path, "b", "B")
    assert desk.editor.text(path) == "a\ntyped\nB\n"
    await desk.undo()
    assert desk.editor.text(path) == "a\ntyped\nb\n"


@at_desk(NEOVIM)
async def test_a_typed_line_that_a_misplaced_deletion_took_comes_back(desk):
    path = await desk.open("a.txt", "one\ntwo\nthree\n")

    def type_before_and_after():
        desk.editor.type(path, "two", "typed\ntwo")
        desk.editor.flush(desk.editor.buffers[path])
        asyncio.get_running_loop().call_later(0.02, desk.editor.type, path, "three", "three!")

    desk.editor.before_edit = type_before_and_after
    await desk.edit(path, "two\n", "")
    assert desk.editor.text(path) == "one\ntyped\nthree!\n"


@at_desk(NAIVE)
async def test_a_misplaced_edit_that_the_user_has_typed_into_keeps_every_line_and_is_reported(desk):
    path = await desk.open("a.txt", "one\ntwo\n")

    def type_before_and_after():
        desk.editor.type(path, "one", "typed\none")
        asyncio.get_running_loop().call_soon(desk.editor.type, path, "TWO", "MINE")

    desk.editor.before_edit = type_before_and_after
    assert "wrong lines" in (await desk.edit(path, "two", "TWO")).text
    assert desk.editor.text(path) == "typed\nMINE\none\ntwo\n"


@at_desk(*STOCK)
async def test_an_edit_waits_for_word_of_a_save_that_the_disk_already_shows(desk):
    path = await desk.open("a.txt", "a\n")
    desk.editor.up.latency = 0.1
    desk.editor.type(path, "a", "b")
    desk.editor.save(path)
    await desk.edit(path, "b", "a")
    await desk.settle()
    assert desk.editor.text(path) == "a\n"


@at_desk(NEOVIM, EGLOT)
async def test_an_edit_that_unsent_typing_pushed_onto_other_lines_is_reported(desk):
    path = await desk.open("a.txt", "one\ntwo\nthree\nfour\n")
    desk.editor.before_edit = lambda: desk.editor.type(path, "one", "typed\none")
    result = await desk.edit(path, "three", "THREE")
    assert "wrong lines" in result.text
    assert "own undo" in desk.events[0].text


@at_desk(replace(NEOVIM, debounce=8))
async def test_an_edit_reported_late_is_unconfirmed_and_never_sent_twice(desk):
    path = await desk.open("a.txt", "a\n")
    assert "unconfirmed" in (await desk.edit(path, "a\n", "a\nb\n")).text
    assert await desk.read("a.txt") == "a\nb\n"
    await asyncio.sleep(10)
    assert (await desk.seen.changes(), len(desk.editor.edits)) == ("", 1)


@at_desk(replace(EGLOT, debounce=8))
async def test_eglots_yes_is_proof_where_it_is_known_to_apply_edits_unasked(desk):
    path = await desk.open("a.txt", "a\n")
    assert (await desk.edit(path, "a\n", "a\nb\n")).text == "Edited a.txt (+1 −0)."
    assert (await desk.edit(path, "b", "c")).text == "Edited a.txt (+1 −1)."
    assert (await desk.call("write_file", path="new.txt", content="x\n")).text == "Created new.txt (+1 −0)."
    assert (desk.editor.text(path), desk.user.questions) == ("a\nc\n", [])


@at_desk(replace(EGLOT, declines=True))
async def test_eglots_yes_is_no_proof_where_it_only_shows_a_diff(desk):
    path = await desk.open("a.txt", "a\n")
    assert "unconfirmed" in (await desk.edit(path, "a", "b")).text


@at_desk(HELIX)
async def test_no_two_edits_touch(desk):
    path = await desk.open("a.txt", "a\nb\n")
    await desk.edit(path, "b\n", "z\nb\nc\n")
    assert ranges(desk.editor.edits[0]) == [(1, 2, "z\nb\nc\n")]


@pytest.mark.parametrize("last", ["C", "a far longer last line"])
@at_desk(NEOVIM, PLUGIN)
async def test_a_report_of_half_an_edit_is_neither_its_result_nor_typing(desk, last):
    path = await desk.open("a.txt", "a\nb\nc\n")
    assert (await desk.edit(path, "a", "a\nnew line", "c", last)).text == "Edited a.txt (+2 −1)."
    assert (await desk.read("a.txt"), len(desk.editor.edits)) == (f"a\nnew line\nb\n{last}\n", 1)


def loses_a_line(text, _ranges):
    return text.partition("\n")[2]


@at_desk(replace(PLUGIN, misapplies=lambda text, count: text if count == 1 else "x\n" + text[::-1]))
async def test_an_edit_that_a_plugin_got_wrong_is_put_right(desk):
    path = await desk.open("a.txt", "a\nb\nc\n")
    assert (await desk.edit(path, "a", "A", "c", "C")).text == "Edited a.txt (+2 −2)."
    assert (desk.editor.text(path), await desk.seen.changes()) == ("A\nb\nC\n", "")


@at_desk(replace(PLUGIN, misapplies=loses_a_line))
async def test_an_edit_that_cannot_be_put_right_is_our_fault_is_not_saved_and_can_be_undone(desk):
    path = await desk.open("a.txt", "a\nb\nc\n")
    result = await desk.edit(path, "c", "C")
    assert "fault in Ghostline" in result.text
    assert "\n-a\n" in result.text
    assert "fault in Ghostline" in desk.events[0].text
    assert (await desk.seen.changes(), await desk.edits.save()) == ("", [path])
    desk.editor.habits = PLUGIN
    await desk.undo()
    assert desk.editor.text(path) == "a\nb\nc\n"


@at_desk(*(replace(each, misapplies=loses_a_line) for each in STOCK))
async def test_with_no_plugin_a_buffer_that_differs_is_unconfirmed_and_not_called_the_users(desk):
    path = await desk.open("a.txt", "a\nb\nc\n")
    result = await desk.edit(path, "c", "C")
    assert "unconfirmed" in result.text
    assert "\n-a\n" in result.text
    assert (await desk.seen.changes(), len(desk.editor.edits)) == ("", 1)


@at_desk(PLUGIN, replace(VS_CODE, plugin=True))
async def test_typing_just_after_a_plugins_edit_is_not_taken_for_a_fault(desk):
    path = await desk.open("a.txt", "a\nb\n")
    type_soon = (desk.editor.type, path, "a", "typed")
    desk.editor.before_edit = lambda: asyncio.get_running_loop().call_soon(*type_soon) and None
    assert (await desk.edit(path, "b", "B")).text == "Edited a.txt (+1 −1)."
    assert desk.editor.text(path) == "typed\nB\n"


@at_desk(replace(EGLOT, declines=True))
async def test_an_edit_that_may_have_been_declined_is_not_built_on_unasked(desk):
    path = desk.file("a.txt", "a\nb\n")
    assert "unconfirmed" in (await desk.edit(path, "a\n", "a\nnew\n")).text
    desk.user.answer = Answer(REJECT)
    assert "may have been declined" in (await desk.edit(path, "b", "B")).text
    assert (await desk.read("a.txt"), len(desk.editor.edits)) == ("a\nb\n", 1)


@at_desk(replace(SILENT, declines=True))
async def test_an_edit_after_a_doubtful_one_is_right_whether_or_not_that_arrived(desk):
    path = desk.file("a.txt", "a\nb\nc\n")
    await desk.edit(path, "a\n", "a\nnew\n")
    desk.editor.habits = SILENT
    await desk.edit(path, "b", "B")
    assert desk.editor.text(path) == "a\nnew\nB\nc\n"


@pytest.mark.parametrize("is_open", [True, False])
@at_desk(SILENT)
async def test_a_client_that_reports_nothing_costs_one_question_and_little_time(desk, is_open):
    path = await desk.open("a.txt", "0\n") if is_open else desk.file("a.txt", "0\n")
    if is_open:
        desk.editor.close(path), desk.editor.open(path)
    start = now()
    for number in range(4):
        await desk.edit(path, f"{number}\n", f"{number}\n{number + 1}\n")
    assert (desk.editor.text(path), len(desk.user.questions)) == ("0\n1\n2\n3\n4\n", 1)
    assert now() - start < 5


@at_desk(replace(NEOVIM, closed_files="hide"))
async def test_a_buffer_that_is_never_reported_is_remembered_until_the_disk_speaks(desk):
    path = desk.file("NOTES", "a\n")
    await desk.edit(path, "a", "b")
    await desk.edit(path, "b", "c")
    assert (await desk.workspace.overlays(), desk.user.questions) == ({path: "c\n"}, [])
    desk.editor.type(path, "c", "c, typed")
    desk.editor.save(path)
    assert (await desk.read("NOTES"), await desk.workspace.overlays()) == ("c, typed\n", {})


@pytest.mark.parametrize("answer", [types.ApplyWorkspaceEditResult(False, "busy"), RuntimeError("busy")])
@at_desk(*STOCK)
async def test_a_refusal_is_passed_on_and_not_retried(desk, answer):
    path = await desk.open("a.txt", "a\n")
    desk.editor.before_edit = lambda: answer
    result = await desk.edit(path, "a", "b")
    assert (result.status, len(desk.editor.edits), desk.edits.changed) == ("error", 1, [])
    assert "busy" in result.text


@at_desk(EGLOT)
async def test_an_editor_that_never_answers_is_given_up_on(desk):
    path = await desk.open("a.txt", "a\n")
    desk.editor.before_edit = lambda: ...
    assert "unconfirmed" in (await desk.edit(path, "a", "b")).text
    await desk.type(path, "a", "a!")
    assert "-b\n+a!" in await desk.seen.changes()


@at_desk(replace(HELIX, declines=True))
async def test_a_delete_that_did_not_happen_is_not_reported_as_done(desk):
    desk.file("a.txt", "a\n")
    assert "still there" in (await desk.call("delete_file", path="a.txt")).text


@at_desk(HELIX)
async def test_a_document_is_one_file_under_any_name_and_is_answered_under_the_clients(desk):
    path = desk.file("é +#%.txt", "a\n")
    (desk.root / "é").symlink_to(path)
    desk.editor.open(path, uri := f"{desk.root.as_uri()}/%c3%a9")
    await desk.type(path, "a", "typed")
    await desk.edit(path.name, "typed", "b")
    assert (desk.editor.edits[0].text_document.uri, to_path(to_uri(path))) == (uri, path)


@at_desk(VS_CODE)
async def test_a_drive_letter_is_one_document_in_every_spelling(desk):
    desk.editor.open(to_path(uri := "file:///c%3A/p/a.txt"), uri)
    desk.editor.type(to_path("file:///C:/p/a.txt"), "", "a\n")
    await desk.settle()
    await desk.edit("C:\\p\\a.txt", "a", "b")
    assert desk.editor.edits[0].text_document.uri == uri


@pytest.mark.parametrize("uri", ["untitled:..", "https://localhost/a", "file://[", "file:///a%00"])
def test_what_is_not_a_file_has_no_path(uri):
    assert to_path(uri) is None


@at_desk(EGLOT)
async def test_an_edit_that_is_saved_before_it_is_reported_shows_in_the_next_read(desk):
    path = await desk.open("a.txt", "one two\n")
    desk.editor.type(path, "one", "mine")
    await desk.settle()
    desk.editor.up.latency = 0.2
    desk.editor.before_edit = lambda: asyncio.get_running_loop().call_soon(desk.editor.save, path) and None
    await desk.edit(path, "two", "2")
    assert await desk.read("a.txt") == "mine 2\n"
