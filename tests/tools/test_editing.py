import asyncio
import json
import os
from dataclasses import replace

import pytest
from lsprotocol import types

from ghostline_lsp.user import REJECT, Answer
from tests.simulation.editors import EGLOT, HELIX, NAIVE, NEOVIM, PLUGIN, STOCK, VS_CODE
from tests.simulation.testing import TERMINAL, at_desk
from tests.support import SHARED, call, calls, eventually, says

EVERY = [*STOCK, PLUGIN, NAIVE, TERMINAL]
RECORDED = SHARED / "cases" / "edits.json"
JAPANESE = "設定ファイルです。\n名前を入力してください。\nn=1\n"

CASES = {
    "crlf lines added": (b"a\r\nb\r\nc\r\n", ["a\nb", "a\nx\nb"], b"a\r\nx\r\nb\r\nc\r\n"),
    "crlf one word": (b"a\r\nb\r\nc\r\n", ["b", "z"], b"a\r\nz\r\nc\r\n"),
    "crlf unterminated grows": (b"a\r\nb", ["b", "b\nc"], b"a\r\nb\r\nc"),
    "crlf sent for lf": (b"a\nb\n", ["a\r\nb", "a\r\nx\r\nb"], b"a\nx\nb\n"),
    "mixed ends": (b"a\r\nb\nc\r\nd\n", ["a\nb\nc", "a\nB\nB2\nc"], b"a\r\nB\nB2\nc\r\nd\n"),
    "bom": (b"\xef\xbb\xbf<a/>\n", ["<a/>", "<b/>"], b"\xef\xbb\xbf<b/>\n"),
    "utf-16 be": ("\ufeffhé\n".encode("utf-16-be"), ["hé", "🦆"], "\ufeff🦆\n".encode("utf-16-be")),
    "latin-1": (b"# caf\xe9\nn=1\n", ["n=1", "n=2"], b"# caf\xe9\nn=2\n"),
    "latin-1 accent copied": (b"# caf\xe9\n", ["café", "thé"], b"# th\xe9\n"),
    "latin-1 cannot hold it": (b"# caf\xe9\nn=1\n", ["n=1", "n=→"], None),
    "shift-jis": (JAPANESE.encode("sjis"), ["n=1", "名前=1"], JAPANESE.replace("n=", "名前=").encode("sjis")),
    "no final newline": (b"a\nb", ["a", "c"], b"c\nb"),
    "last line unterminated": (b"a\nb", ["b\n", "c\n"], b"a\nc"),
    "append": (b"a\n", ["a\n", "a\nb\n"], b"a\nb\n"),
    "emoji": ("🦆 x=1\n".encode(), ["x", "y"], "🦆 y=1\n".encode()),
    "separators": ("a\n\fb\u2028\rz\nc\n".encode(), ["c", "d"], "a\n\fb\u2028\rz\nd\n".encode()),
    "curly quote": (b"it's\n", ["it's", "it’s"], "it’s\n".encode()),
    "templates": (b"x\n", ["x", r"$& $$ \1 \n"], rb"$& $$ \1 \n" + b"\n"),
    "bottom first": (b"a\nb\n", ["b", "y", "a", "x"], b"x\ny\n"),
    "second missing": (b"a\nb\n", ["a", "x", "q", "y"], None),
    "utf-16 le with crlf": (
        "\ufeffa\r\nb\r\n".encode("utf-16-le"),
        ["a\nb", "a\nñ\nb"],
        "\ufeffa\r\nñ\r\nb\r\n".encode("utf-16-le"),
    ),
    "mixed ends one word": (b"a\nb\r\nc\n", ["b", "z"], b"a\nz\r\nc\n"),
    "twice in the file": (b"on:\n  go\noff:\n  go\n", ["  go", "  stay"], None),
    "twice, told apart": (
        b"on:\n  go\noff:\n  go\n",
        ["off:\n  go", "off:\n  stay"],
        b"on:\n  go\noff:\n  stay\n",
    ),
    "overlapping matches": (b"=====\n", ["====", "-"], None),
    "spaces sent for tabs": (b"all:\n\tcc\n", ["    cc", "    cc\n    strip"], b"all:\n\tcc\n\tstrip\n"),
    "sent flush left": (b"if a:\n    b\n    c\n", ["b\nc", "b\nx\nc"], b"if a:\n    b\n    x\n    c\n"),
    "trailing blanks kept": (b"a  \nb\nc\t\n", ["a\nb\nc", "a\nx\nc"], b"a  \nx\nc\t\n"),
    "exact quote wins": ("o’k\no'k\n".encode(), ["o'k", "fine"], "o’k\nfine\n".encode()),
    "line numbers in old": (b"a\nb\n", ["1\ta\n2\tb", "a\nc"], None),
    "line numbers in new": (b"a\nb\n", ["a\nb", "1|a\n2|c"], None),
    "placeholder": (b"a\nb\nc\n", ["a\nb\nc", "z\n# ... rest of the code"], None),
    "near miss": (b"if age >= 18:\n", ["if age > 16:", "if adult:"], None),
    "second edits the first": (b"a\n", ["a", "b c", "c", "d"], b"b d\n"),
    "empty old": (b"a\n", ["", "b\n"], None),
    "empty file": (b"", ["", "b\n"], b"b\n"),
    "line deleted": (b"a\nb\nc\n", ["b\n", ""], b"a\nc\n"),
    "both ends grow": (b"m\nn\n", ["m", "l\nm", "n\n", "n\no\n"], b"l\nm\nn\no\n"),
    "binary": (b"PNG\0\1 a", ["a", "b"], None),
}


def recorded_cases():
    if not RECORDED.exists():
        return [pytest.param(None, marks=pytest.mark.skip(f"{RECORDED} is absent"))]
    return [pytest.param(case, id=case["name"]) for case in json.loads(RECORDED.read_text("utf-8"))]


async def check_bytes(desk, name, before, pairs, after, may_refuse=False):
    habits = getattr(desk, "editor", None) and desk.editor.habits
    if habits and habits.utf8_only and "\ufffd" in before.decode(errors="replace") and before[0] < 0xFE:
        after = None
    for folder in ("closed", "open") if habits else ("closed",):
        path = desk.file(f"{folder}/{name}", before)
        if folder == "open" and b"PNG" not in before:
            await desk.open(path, before)
        result = await desk.edit(path, *pairs)
        if habits and result.status == "ok":
            desk.editor.save(path)
        refused = after is None or (may_refuse and result.status == "error")
        assert (result.status, path.read_bytes()) == (("error", before) if refused else ("ok", after)), (
            result.text
        )
        assert "unconfirmed" not in result.text


@pytest.mark.parametrize("case", recorded_cases())
@at_desk(*STOCK, TERMINAL)
async def test_recorded_cases_come_out_byte_for_byte(desk, case):
    before, after = (case[side] and case[side].encode(case["encoding"]) for side in ("before", "after"))
    pairs = [text for edit in case["edits"] for text in (edit["old"], edit["new"])]
    await check_bytes(desk, case["file"], before, pairs, after, case["mayRefuse"])


@at_desk(*EVERY)
async def test_untouched_bytes_stay(desk):
    for name, (before, pairs, after) in CASES.items():
        await check_bytes(desk, name, before, pairs, after)


@at_desk(TERMINAL)
async def test_a_guessed_encoding_takes_no_new_characters(desk):
    path = desk.file("a.txt", JAPANESE.encode("sjis"))
    assert "for certain" in (await desk.edit(path, "n=1", "火=1")).text


@at_desk(VS_CODE)
async def test_text_decoded_with_loss_is_refused_by_name(desk):
    path = desk.file("menu.txt", b"caf\xe9\nn=1\n")
    assert "could not decode menu.txt" in (await desk.edit(path, "n=1", "n=2")).text
    assert not desk.editor.edits


@at_desk(*EVERY)
async def test_a_rewrite_keeps_one_bom_and_the_line_ends(desk):
    path = desk.file("a.xml", b"\xef\xbb\xbf<a/>\r\n")
    await desk.read("a.xml")
    await desk.call("write_file", path="a.xml", content='\ufeff<b/>\nputs("a\\tb\\n")\n')
    if hasattr(desk, "editor"):
        desk.editor.save(path)
    assert path.read_bytes() == b'\xef\xbb\xbf<b/>\r\nputs("a\\tb\\n")\r\n'


@at_desk(HELIX)
async def test_a_rewrite_needs_a_read(desk):
    path = desk.file("a.txt", "mine\n")
    assert "Read it" in (await desk.call("write_file", path="a.txt", content="new\n")).text
    assert desk.editor.text(path) == "mine\n"


@at_desk(*STOCK, PLUGIN)
async def test_a_rewrite_keeps_what_was_typed_since_the_read_even_once_the_model_has_heard(desk):
    path = await desk.open("a.txt", "one\ntwo\n")
    await desk.read("a.txt")
    await desk.type(path, "two\n", "two\nmine\n")
    assert "+mine" in await desk.seen.changes()
    await desk.call("write_file", path="a.txt", content="ONE\ntwo\n")
    assert desk.editor.text(path) == "ONE\ntwo\nmine\n"
    await desk.call("write_file", path="a.txt", content="ONE\nTWO\nmine\nmore\n")
    assert desk.editor.text(path) == "ONE\nTWO\nmine\nmore\n"


@pytest.mark.parametrize("content", ["x = 1\n", "x = 1", ""])
@at_desk(*EVERY)
async def test_a_new_file_gets_its_folders(desk, content):
    result = await desk.call("write_file", review=True, path="a b/#%é/new.py", content=content)
    assert result.text.startswith("Created a b/#%é/new.py")
    assert len(desk.user.reviews + desk.user.questions) == 1
    assert await desk.read("a b/#%é/new.py") == content
    assert (desk.root / "a b/#%é").is_dir()


@at_desk(*STOCK)
async def test_a_file_made_during_the_review_is_not_overwritten(desk):
    accept = desk.user.decide
    desk.user.decide = lambda review: (desk.file("a.txt", "mine\n"), accept(review))[1]
    assert (
        "exists already" in (await desk.call("write_file", review=True, path="a.txt", content="new\n")).text
    )
    assert desk.editor.text(desk.root / "a.txt") == "mine\n"


@at_desk(*STOCK, PLUGIN)
async def test_a_file_removed_under_its_buffer_can_be_made_again_with_the_same_text(desk):
    path = await desk.open("a.txt", "a\n")
    path.unlink()
    assert (await desk.call("write_file", path="a.txt", content="a\n")).text == "Created a.txt (+1 −0)."
    assert await desk.read("a.txt") == "a\n"


@at_desk(NAIVE)
async def test_after_a_close_the_disk_is_the_truth_again(desk):
    path = await desk.open("a.txt", "a\n")
    await desk.type(path, "a", "discarded")
    desk.editor.close(path)
    await desk.settle()
    assert (await desk.edit(path, "a", "b")).text == "Edited a.txt (+1 −1)."
    assert (await desk.read("a.txt"), path.read_text()) == ("b\n", "b\n")


@at_desk(HELIX)
async def test_a_ten_megabyte_file_is_edited_merged_and_undone(desk):
    text = "".join(f"value_{number} = compute({number}, 'some text here')\n" for number in range(220_000))
    path = await desk.open("large.txt", text)
    assert (await desk.edit(path, "(1234,", "(4321,")).status == "ok"
    await desk.type(path, "value_1234 ", "typed ")
    assert (await desk.undo()).problems == []
    assert hash(desk.editor.text(path)) == hash(text.replace("value_1234 ", "typed "))


@at_desk(HELIX)
async def test_a_five_megabyte_line_is_edited_and_never_shown_whole(desk):
    path = await desk.open("min.js", "".join(f"var a{number}=f({number});" for number in range(250_000)))
    edited, missed = await desk.edit(path, "f(1234)", "g()"), await desk.edit(path, "var b=f(1);", "")
    assert (edited.status, missed.status) == ("ok", "error")
    await desk.type(path, "a99999=", "typed=")
    shown = (edited.text, missed.text, await desk.seen.changes(), (await desk.undo()).text)
    assert max(map(len, shown)) < 4_000
    assert len(edited.diff) < 101_000
    assert desk.editor.text(path).count("typed=") == 1


async def test_edits_of_one_file_in_one_reply_land_in_call_order(start_editor, model):
    def answer_now_and_apply_later(edit):
        asyncio.get_running_loop().call_later(0.05, apply, edit)
        return types.ApplyWorkspaceEditResult(True)

    editor = await start_editor(approval="auto")
    editor.open("a.txt", "a\nb\n")
    apply, editor.apply = editor.apply, answer_now_and_apply_later
    pairs = [("a", "new\nA"), ("b", "B"), ("new", "NEW")]
    edits = [call("edit_file", path="a.txt", edits=[{"old": old, "new": new}]) for old, new in pairs]
    model.script(calls(*edits), says("Done."))
    await editor.ask("Go.")
    await eventually(lambda: editor.text("a.txt") == "NEW\nA\nB\n")


async def test_the_mark_of_a_hidden_key_never_replaces_the_key(start_bench, project, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-in-a-source-file")
    (project / "a.py").write_text("key = 'sk-in-a-source-file'\n")
    bench = await start_bench()
    assert "[key]" in await bench.tool("read_file", path="a.py")
    assert "Nothing was changed" in await bench.tool("write_file", path="a.py", content="KEY = '[key]'\n")
    assert "sk-in" in (project / "a.py").read_text()


@at_desk(TERMINAL)
async def test_what_was_read_in_a_folder_stays_read_when_that_is_renamed(desk):
    desk.file("old/a.txt", "a\n")
    await desk.read("old/a.txt")
    await desk.call("rename_file", old_path="old", new_path="new")
    assert await desk.seen.changes() == ""
    assert (await desk.call("write_file", path="new/a.txt", content="b\n")).status == "ok"


@at_desk(*EVERY)
async def test_closed_files_are_renamed_and_deleted(desk):
    desk.file("a.txt", "a\n"), desk.file("b.txt", "b\n")
    assert "never overwritten" in (await desk.call("rename_file", old_path="a.txt", new_path="b.txt")).text
    await desk.call("rename_file", old_path="a.txt", new_path="sub/c.txt")
    await desk.call("delete_file", path="b.txt")
    await desk.call("create_directory", path="x/y")
    left = sorted(path.relative_to(desk.root).as_posix() for path in desk.root.rglob("*"))
    assert left == ["sub", "sub/c.txt", "x", "x/y"]


@at_desk(*STOCK, PLUGIN)
async def test_a_file_with_unsaved_typing_stays_where_it_is(desk):
    path = await desk.open("sub/a.txt", "a\n")
    await desk.type(path, "a", "typed")
    for result in (
        await desk.call("delete_file", path="sub/a.txt"),
        await desk.call("rename_file", old_path="sub/a.txt", new_path="b.txt"),
        await desk.call("rename_file", old_path="sub", new_path="other"),
    ):
        assert "the user's unsaved text" in result.text
    assert desk.editor.text(path) == "typed\n"


@at_desk(NEOVIM, HELIX, VS_CODE, PLUGIN, replace(NEOVIM, closed_files="hide"))
async def test_the_agents_own_unsaved_edit_moves_with_the_file(desk):
    await desk.edit(desk.file("a.txt", "a\n"), "a", "b")
    await desk.call("rename_file", old_path="a.txt", new_path="c.txt")
    await desk.settle()
    assert await desk.read("c.txt") == "b\n"
    assert not await desk.workspace.exists(desk.root / "a.txt")


@at_desk(EGLOT)
async def test_an_open_file_is_not_moved_behind_an_editor_that_cannot_follow(desk):
    path = await desk.open("a.txt", "a\n")
    assert "close it first" in (await desk.call("delete_file", path="a.txt")).text
    assert path.exists()


@at_desk(HELIX)
async def test_a_rejected_move_changes_nothing_and_passes_on_the_reason(desk):
    path = desk.file("a.txt", "a\n")
    desk.user.answer = Answer(REJECT, "I need it")
    for name, arguments in {
        "delete_file": {"path": "a.txt"},
        "rename_file": {"old_path": "a.txt", "new_path": "b.txt"},
        "create_directory": {"path": "x"},
    }.items():
        assert "I need it" in (await desk.call(name, review=True, **arguments)).text
    assert list(desk.root.iterdir()) == [path]


@at_desk(TERMINAL)
async def test_deleting_spares_a_links_target_a_full_folder_and_the_root(desk):
    target = desk.file("sub/a.txt", "a\n")
    (desk.root / "link").symlink_to(target)
    for name, why in {
        "link": "is a link",
        "sub": "not empty",
        ".": "workspace itself",
        "no": "not exist",
    }.items():
        assert why in (await desk.call("delete_file", path=name)).text
    assert target.exists()


@at_desk(TERMINAL)
async def test_modes_and_links_survive_a_write_to_the_disk(desk):
    script, twin = desk.file("run.sh", "a\n"), desk.file("twin", "a\n")
    script.chmod(0o751)
    (desk.root / "link").symlink_to(script)
    os.link(twin, desk.root / "hard")
    await desk.edit("link", "a", "b")
    await desk.edit("hard", "a", "b")
    assert (script.read_text(), script.stat().st_mode & 0o777, twin.read_text()) == ("b\n", 0o751, "b\n")
    assert (desk.root / "link").is_symlink()
    assert len(list(desk.root.iterdir())) == 4
