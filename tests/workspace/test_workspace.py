import os

import pytest

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.workspace import disk
from tests.simulation.editors import EGLOT, NEOVIM, STOCK
from tests.simulation.testing import TERMINAL, at_desk


@at_desk(TERMINAL)
async def test_every_path_has_a_label_that_leads_back_to_it(desk):
    other, twin = desk.root.parent / "other", desk.root.parent / "far" / "other"
    desk.workspace.roots = [desk.root, other, twin]
    paths = [desk.root / "a.py", desk.root, other / "b.py", twin / "b.py", desk.root / "~", desk.root.parent]
    labels = [desk.workspace.label(path) for path in paths]
    assert labels[:3] == ["a.py", ".", "other/b.py"]
    assert [desk.workspace.resolve(label) for label in labels] == paths


@at_desk(TERMINAL)
async def test_what_is_not_text_is_refused_by_name(desk, monkeypatch):
    monkeypatch.setattr(disk, "MAX_FILE_BYTES", 10)
    desk.file("sub/binary", b"\0\1"), desk.file("large", "x" * 11)
    os.mkfifo(desk.root / "pipe")
    for name, why in {
        "sub/binary": "is a binary",
        "sub": "is a folder",
        "large": "is larger",
        "pipe": "is not a regular",
        "absent": "does not exist",
    }.items():
        with pytest.raises(GhostlineError, match=f"{name} {why}"):
            await desk.read(name)


@at_desk(EGLOT)
async def test_unsaved_text_is_read_and_encoded_as_a_save_would(desk):
    path = await desk.open("a.txt", b"caf\xe9\r\nb\r\n")
    assert await desk.workspace.overlays() == {}
    await desk.type(path, "b", "ü")
    assert await desk.workspace.overlays() == {path: "café\nü\n"}
    assert await desk.workspace.encode(path, "café\nü\n") == b"caf\xe9\r\n\xfc\r\n"
    desk.editor.close(path)
    await desk.settle()
    assert await desk.read("a.txt") == "café\r\nb\r\n"


@at_desk(*STOCK)
async def test_a_stale_buffer_does_not_bring_the_old_branch_back(desk):
    path = await desk.open("a.txt", "old branch\nshared\n")
    path.write_text("new\nbranch\nshared\n")
    assert (await desk.read("a.txt"), await desk.workspace.overlays()) == ("new\nbranch\nshared\n", {})
    await desk.edit(path, "shared", "edited")
    assert desk.editor.text(path) == await desk.read("a.txt") == "new\nbranch\nedited\n"
    await desk.undo()
    assert desk.editor.text(path) == "new\nbranch\nshared\n"


@at_desk(NEOVIM)
async def test_unsaved_typing_is_merged_with_a_change_on_the_disk(desk):
    path = await desk.open("a.txt", "a\nb\nc\n")
    await desk.type(path, "a", "typed")
    path.write_text("a\nb\nformatted\n")
    await desk.edit(path, "b", "B")
    assert desk.editor.text(path) == "typed\nB\nformatted\n"


@at_desk(NEOVIM)
async def test_a_file_removed_under_a_buffer_is_gone_unless_it_has_unsaved_text(desk):
    clean, dirty = await desk.open("clean", "a\n"), await desk.open("dirty", "a\n")
    await desk.type(dirty, "a", "typed")
    clean.unlink(), dirty.unlink()
    assert not await desk.workspace.exists(clean)
    assert await desk.workspace.overlays() == {dirty: "typed\n"}
