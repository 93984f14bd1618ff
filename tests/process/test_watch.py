import contextlib
import sys

import pytest

from ghostline_lsp.process import watch
from ghostline_lsp.process.watch import Watcher
from tests.support.sandbox import write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux gives notices")


def test_a_folder_is_quiet_until_it_is_written_in(tmp_path):
    write(tmp_path, {"read/a": "", "written/a": ""})
    with contextlib.closing(Watcher()) as watching:
        read, written = (watching.watch(str(tmp_path / name)) for name in ("read", "written"))
        assert watching.quiet() == {read, written}
        (tmp_path / "read/a").read_text()
        (tmp_path / "written/a").write_text("x")
        assert watching.quiet() == {read}
        assert watching.watch(str(tmp_path / "written")) not in (written, None)


def test_most_of_the_users_watches_are_left_to_the_editor(tmp_path, monkeypatch):
    write(tmp_path, {"limit": "8", "a/f": "", "b/f": "", "c/f": ""})
    monkeypatch.setattr(watch, "WATCH_LIMIT", tmp_path / "limit")
    with contextlib.closing(Watcher()) as watching:
        assert [watching.watch(str(tmp_path / name)) is None for name in "abc"] == [False, False, True]


def test_a_file_system_that_changes_unannounced_is_not_vouched_for():
    with contextlib.closing(Watcher()) as watching:
        assert watching.watch("/proc/self/fd") is None
