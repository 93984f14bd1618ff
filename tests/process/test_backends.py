from pathlib import Path

from ghostline_lsp.process.sandbox import seatbelt
from ghostline_lsp.process.sandbox.backends import sandbox_status
from ghostline_lsp.process.sandbox.fence import Fence
from ghostline_lsp.settings import Settings
from tests.support.sandbox import put_on_path, script


async def test_bubblewrap_proves_itself(sandbox):
    works, line = await sandbox_status(Settings())
    assert works
    assert line.startswith("bubblewrap")


async def test_a_sandbox_that_cannot_start_counts_as_absent(no_sandbox):
    works, line = await sandbox_status(Settings())
    assert not works
    assert "No permissions to create a new namespace" in line


async def test_a_sandbox_that_holds_nothing_in_counts_as_absent(tmp_path, monkeypatch):
    script(tmp_path / "leaky/bwrap", 'while [ "$1" != -- ]; do shift; done; shift; exec "$@"')
    put_on_path(monkeypatch, tmp_path / "leaky")
    works, line = await sandbox_status(Settings())
    assert not works
    assert "did not hold" in line


def test_the_seatbelt_profile_puts_deeper_paths_last_and_keeps_them_out_of_its_text():
    root = Path('/project/a") (allow default')
    fence = Fence(root, Path("/t"), [root], [root / ".git"], [root / "sub/.env"])
    _, _, profile, *rest = seatbelt.command("sandbox-exec", fence, ["ls"])
    assert "allow default" not in profile
    assert "network" not in profile
    assert rest[2:4] == [f"-DPATH2={root}/.git", f"-DPATH3={root}/sub/.env"]
    assert profile.endswith('(deny file-read-data file-write* (subpath (param "PATH3")))')
