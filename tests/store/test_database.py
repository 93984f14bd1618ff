import asyncio
import contextlib
import os
import sqlite3
import stat
import threading

import pytest

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import ToolStarted
from ghostline_lsp.store import database
from ghostline_lsp.store.database import Database, StoreError
from tests.support import call, calls, eventually, says
from tests.support.bench import Bench
from tests.support.trees import write_tree


@contextlib.asynccontextmanager
async def opened(*arguments):
    async with contextlib.aclosing(Database(*arguments)) as store:
        yield store


def outside(path, sql):
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return connection.execute(sql).fetchall()


@pytest.fixture
async def used(project, model):
    """The closed file of a store with one session, and that session's id."""
    model.otherwise = says("Fine.")
    bench = Bench([project], model, model.settings())
    await bench.ask("Hello.")
    await bench.project.aclose()
    return bench.project.database.path, bench.session_id


async def test_all_that_is_stored_is_private(start_bench, model, home, project):
    usual = os.umask(0)
    try:
        write_tree(project, {"a.txt": "walrus"})
        await (await start_bench(retrieval="tool")).tool("search_by_meaning", query="walrus")
    finally:
        os.umask(usual)
    files = list(home.rglob("*.db*"))
    assert len(files) == 6
    assert {stat.S_IMODE(path.stat().st_mode) for path in files} == {0o600}
    assert {stat.S_IMODE(path.parent.stat().st_mode) for path in files} == {0o700}


async def test_an_older_store_is_migrated_whole_or_not_at_all(tmp_path):
    path, steps = tmp_path / "a.db", write_tree(tmp_path / "steps", {"1/a.sql": "CREATE TABLE a (x);\n"})
    async with opened(path, steps) as store:
        await store.execute("INSERT INTO a VALUES ('kept')")
    write_tree(steps, {"2/a.sql": "ALTER TABLE a ADD y DEFAULT 'a;b';\n", "3/a.sql": "NONSENSE;\n"})
    async with opened(path, steps) as store:
        with pytest.raises(sqlite3.OperationalError):
            await store.rows("SELECT 1")
    assert (outside(path, "SELECT * FROM a"), outside(path, "PRAGMA user_version")) == ([("kept",)], [(1,)])
    write_tree(steps, {"3/a.sql": "UPDATE a SET x = upper(x);"})
    async with opened(path, steps) as store:
        assert tuple((await store.rows("SELECT * FROM a"))[0]) == ("KEPT", "a;b")


async def test_editors_that_start_together_make_one_store():
    stores = [Database() for _ in range(8)]
    await asyncio.gather(
        *(store.execute("INSERT INTO trust VALUES (?, '', '')", n) for n, store in enumerate(stores))
    )
    assert len(await stores[0].rows("SELECT * FROM trust")) == 8
    await asyncio.gather(*(store.aclose() for store in stores))


def newer(path):
    outside(path, "PRAGMA user_version = 99")


def overwritten(path):
    path.write_bytes(b"Dear diary" * 1_000)


def torn(path):
    path.write_bytes(path.read_bytes()[:20_000])


@pytest.mark.parametrize(
    ("spoil", "remedy"), [(newer, "Upgrade Ghostline"), (overwritten, "Move it away"), (torn, "Move it away")]
)
async def test_an_unusable_file_is_explained_and_left_alone(used, start_bench, spoil, remedy):
    path, _ = used
    spoil(path)
    before = path.read_bytes()
    bench = await start_bench()
    with pytest.raises(StoreError, match=remedy) as raised:
        await bench.ask("Hello?")
    assert str(path) in str(raised.value)
    assert path.read_bytes() == before
    path.rename(path.with_name("aside"))
    assert (await bench.ask("Hello?")).status == "done"


async def test_an_upgrade_in_another_window_stops_this_one_from_writing(bench, model):
    await bench.command("session.list")
    newer(bench.project.database.path)
    with pytest.raises(StoreError, match="Upgrade Ghostline"):
        await bench.ask("Hello?")


async def test_a_damaged_message_spoils_only_its_session(used, bench):
    path, session_id = used
    outside(path, "UPDATE entries SET body = CAST(x'7bff' AS TEXT) WHERE role = 'user'")
    with pytest.raises(GhostlineError, match=f"Session {session_id} is damaged"):
        await bench.command("session.resume", sessionId=session_id)
    assert (await bench.ask("Hello?")).status == "done"


async def test_a_lock_is_explained(used, monkeypatch):
    monkeypatch.setattr(database, "BUSY_SECONDS", 0.01)
    with contextlib.closing(sqlite3.connect(used[0])) as other:
        other.execute("BEGIN IMMEDIATE")
        async with opened() as store:
            with pytest.raises(StoreError, match="locked by another program"):
                await store.execute("DELETE FROM sessions")


async def test_a_data_folder_that_cannot_be_made_is_explained(tmp_path):
    async with opened(write_tree(tmp_path, {"file": ""}) / "file" / "a.db") as store:
        with pytest.raises(StoreError, match="XDG_DATA_HOME"):
            await store.rows("SELECT 1")


LARGE = "word " * 4_000


@pytest.mark.parametrize("large", ["prompt", "reply", "result"])
async def test_a_disk_that_fills_stops_the_run_and_the_session_goes_on_later(
    start_bench, model, project, large
):
    """There is room left for small writes, so that later ones succeed where an earlier one failed."""
    bench = await start_bench(contextTokens=1_000_000)
    model.otherwise = says("Fine.")
    await bench.ask("Hello.")
    store = bench.project.database
    [(pages,)] = await store.rows("PRAGMA page_count")
    await store.rows(f"PRAGMA max_page_count = {pages + 2}")
    write_tree(project, {"a": LARGE if large == "result" else "a"})
    if large == "prompt":
        with pytest.raises(StoreError, match="Free some space"):
            await bench.ask(LARGE)
    else:
        both = call("read_file", path="a"), call("create_directory", path="b")
        model.script(calls(*both, text=LARGE * (large == "reply")))
        assert "Free some space" in (await bench.ask("Work.")).error
    await store.rows("PRAGMA max_page_count = 1000000")
    assert (await bench.ask("Again.")).status == "done"
    request = model.requests[-1].body["messages"]
    asked = [each["id"] for message in request for each in message.get("tool_calls", ())]
    assert [message["tool_call_id"] for message in request if message["role"] == "tool"] == asked
    assert request[1]["content"].endswith("Hello.")


async def test_a_recorded_row_is_written_once_by_the_next_transaction_that_succeeds(tmp_path):
    database = Database(tmp_path / "store.db")
    database.record("INSERT INTO cached_replies VALUES (?, ?)", "first", "")
    with pytest.raises(ZeroDivisionError):
        await database.transact(lambda _: 1 / 0)
    assert len(await database.rows("SELECT * FROM cached_replies")) == 1

    database.record("INSERT INTO cached_replies VALUES (?, ?)", "last", "")
    await database.aclose()

    async with contextlib.aclosing(Database(database.path)) as reopened:
        assert len(await reopened.rows("SELECT * FROM cached_replies")) == 2


async def test_a_faulty_write_that_nothing_waits_for_does_not_hold_up_the_rest(tmp_path):
    async with opened(tmp_path / "store.db") as store:
        store.record("INSERT INTO nowhere VALUES (1)")
        store.record("INSERT INTO cached_replies VALUES (?, ?)", "kept", "")
        with pytest.raises(sqlite3.OperationalError, match="nowhere"):
            await store.transact(lambda _: None)
        assert len(await store.rows("SELECT * FROM cached_replies")) == 1


def stored_roles(bench):
    rows = outside(
        bench.project.database.path, "SELECT role FROM entries WHERE role IN ('assistant', 'tool')"
    )
    return [role for (role,) in rows]


async def test_a_read_is_stored_while_the_model_thinks(bench, model, monkeypatch):
    monkeypatch.setattr("ghostline_lsp.runtime.session.WATCH_SECONDS", 1_000)
    model.script(calls("list_directory"), says("Done.", hold=(release := threading.Event())))
    run = await bench.start("Look.")
    await eventually(lambda: stored_roles(bench) == ["assistant", "tool"])
    release.set()
    assert (await run.wait()).status == "done"


async def test_a_call_with_an_effect_is_stored_before_it_runs_and_its_result_before_it_is_sent(
    bench, model, monkeypatch
):
    monkeypatch.setattr(database, "DEFER_SECONDS", 1_000)
    found = []
    bench.project.listeners.append(
        lambda sent: isinstance(sent.event, ToolStarted) and found.append(stored_roles(bench))
    )
    model.script(
        calls("create_directory", path="a"), lambda _: found.append(stored_roles(bench)) or says("Ok.")
    )
    await bench.ask("Make it.")
    assert found == [["assistant"], ["assistant", "tool"]]


async def test_a_run_that_only_reads_stops_too_when_the_disk_fills(start_bench, model, project):
    bench = await start_bench(contextTokens=10_000_000, maxRounds=10_000)
    write_tree(project, {"a": LARGE})
    model.script(says("Fine."))
    await bench.ask("Hello.")
    store = bench.project.database
    [(pages,)] = await store.rows("PRAGMA page_count")
    await store.rows(f"PRAGMA max_page_count = {pages + 2}")
    model.otherwise = lambda request: calls("read_file", path="a", start_column=len(request.tool_results) + 1)
    assert "Free some space" in (await bench.ask("Read on.")).error
    assert stored_roles(bench).count("tool") == 0
    await store.rows("PRAGMA max_page_count = 1000000")
    sent = model.requests[-1].tool_results
    model.otherwise = says("Fine.")
    assert (await bench.ask("Again.")).status == "done"
    assert model.requests[-1].tool_results[: len(sent)] == sent
