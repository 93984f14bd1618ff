import sqlite3
from contextlib import closing

import pytest

from tests.support import says
from tests.support.sandbox import tree

NAME = "my shop?#é.db"
NUMBERS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"


@pytest.fixture
async def shop(start_bench, project):
    with closing(sqlite3.connect(project / NAME)) as database:
        database.executescript("""
            PRAGMA journal_mode = WAL;
            CREATE TABLE item(name TEXT, photo BLOB);
            INSERT INTO item VALUES ('tea | pot', x'0001'), ('cup', NULL);
        """)
    return await start_bench(extraTools=["sql_query"])


async def query(bench, sql, **more):
    return await bench.tool("sql_query", path=NAME, query=sql, **more)


async def test_rows_and_the_schema_are_read_unasked(shop):
    assert await query(shop, "") == "CREATE TABLE item(name TEXT, photo BLOB);"
    assert await query(shop, "SELECT * FROM item") == "name | photo\ntea \\| pot | <2 bytes>\ncup | NULL"
    assert "photo | BLOB" in await query(shop, "PRAGMA table_info(item)")
    assert await query(shop, "SELECT nothing_ FROM item") == "SQLite says: no such column: nothing_."
    assert shop.user.questions == []


async def test_nothing_is_changed_or_left_behind(shop, project):
    before = tree(project)
    for sql in (
        "DELETE FROM item",
        "DROP TABLE item",
        "CREATE TEMP TABLE other(a)",
        "PRAGMA query_only = OFF",
        f"ATTACH '{project}/other.db' AS other",
        f"VACUUM INTO '{project}/copy.db'",
    ):
        assert await query(shop, sql) == "Only reading this one file is allowed.", sql
    assert "one statement" in await query(shop, "SELECT 1; DELETE FROM item")
    assert "not authorized" in await query(shop, "SELECT load_extension('other')")
    assert tree(project) == before


async def test_what_a_running_program_has_committed_is_seen(shop, project):
    with closing(sqlite3.connect(project / NAME, isolation_level=None)) as program:
        program.execute("INSERT INTO item VALUES ('jug', NULL)")
        assert await query(shop, "SELECT count(*) AS items FROM item") == "items\n3"


async def test_endless_queries_are_paged_or_ended(shop):
    page = await query(shop, f"{NUMBERS} SELECT i FROM n", offset=200)
    assert page.startswith("i\n201\n") and page.endswith("offset=400.]")
    await shop.project.override({"toolTimeout": 0.05})
    assert "took over 0.05 s" in await query(shop, f"{NUMBERS} SELECT count(*) FROM n")


async def test_other_files_are_refused(shop, project):
    (project / "notes.txt").write_text("Not a database at all.")
    assert "not a database" in await shop.tool("sql_query", path="notes.txt")
    assert await shop.tool("sql_query", path="none.db") == "none.db is not a file."
    await shop.project.override({"rules": {"deny": ["read_file(*.db)"]}})
    assert "Denied" in await query(shop, "")


async def test_a_database_and_a_query_are_mentions(shop, model):
    model.script(says("Two."))
    await shop.ask(f'Explain @"{NAME}" and @"{NAME}: SELECT name FROM item".')
    assert "CREATE TABLE item" in model.requests[0].text
    assert "name\ntea \\| pot\ncup" in model.requests[0].text
