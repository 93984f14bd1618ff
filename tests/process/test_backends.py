import re
import shutil
from pathlib import Path

from ghostline_lsp.process.sandbox import backends, seatbelt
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
    assert re.findall(r"\((?:local|remote) ip.*?\)", profile) == [
        '(local ip "localhost:*")',
        '(remote ip "localhost:*")',
    ]
    assert rest[2:4] == [f"-DPATH2={root}/.git", f"-DPATH3={root}/sub/.env"]
    assert profile.endswith('(deny file-read-data file-write* (subpath (param "PATH3")))')


def test_seatbelt_lifts_a_denial_by_the_same_operation_and_pins_folders():
    caches, root = Path("/caches"), Path("/project")
    fence = Fence(root, Path("/t"), [root, caches / "own"], hidden=[caches], pinned=[root / "config"])
    _, _, profile, *rest = seatbelt.command("sandbox-exec", fence, ["ls"])
    assert rest[3:5] == ["-DPATH3=/caches/own", "-DPINNED0=/project/config"]
    assert profile.splitlines()[-2:] == [
        '(allow file-read* file-read-data file-write* (subpath (param "PATH3")))',
        '(deny file-write-unlink (literal (param "PINNED0")))',
    ]


async def test_a_sandbox_that_hides_an_allowed_folder_counts_as_absent(sandbox, tmp_path, monkeypatch):
    drop_the_cache = (
        'for a; do shift; case $a in */hidden/cache) a=/usr/missing;; esac; set -- "$@" "$a"; done'
    )
    script(tmp_path / "strict/bwrap", f'{drop_the_cache}; exec {shutil.which("bwrap")} "$@"')
    put_on_path(monkeypatch, tmp_path / "strict")
    works, line = await sandbox_status(Settings())
    assert not works
    assert "allowed inside a hidden one" in line


async def test_apparmors_limit_is_explained_and_its_remedy_needs_no_restart(sandbox, tmp_path, monkeypatch):
    real, switch = shutil.which("bwrap"), tmp_path / "switch"
    switch.write_text("1\n")
    monkeypatch.setattr(backends, "APPARMOR_SWITCH", switch)
    script(tmp_path / "ubuntu/bwrap", "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1")
    put_on_path(monkeypatch, tmp_path / "ubuntu")
    assert f"Give {tmp_path}/ubuntu/bwrap an AppArmor profile" in (await sandbox_status(Settings()))[1]
    script(tmp_path / "ubuntu/bwrap", f'exec {real} "$@"')
    assert (await sandbox_status(Settings()))[0]
