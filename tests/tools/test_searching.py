from pathlib import Path

import pytest

from ghostline_lsp.search import patterns
from ghostline_lsp.search.patterns import LinePattern
from ghostline_lsp.search.search import Search
from ghostline_lsp.tools.searching import NO_FILES, NOT_SEARCHED
from tests.support import calls, needs, says
from tests.support.trees import write_tree

FILES = {
    ".gitignore": "ignored.txt\nnode_modules/\n",
    "node_modules/marsh/.gitignore": "*\n",
    "node_modules/marsh/.env": "bog\n",
    "node_modules/marsh/lib/m.js": "bog\n",
    "n": "a\nb\nhit\nhit\nc\nhit\nd\ne\n",
    "ignored.txt": "total\n",
    ".env": "total=secret\n",
    "image.bin": b"total\0",
    "a.py": "def total(items):\n    return sum(items)  # -x a|b\n",
    "docs/crlf.md": "\ufeffTotal\r\n\fthe total\r\n",
    "docs/latin.txt": "café total\n".encode("latin-1"),
    "docs/japan.txt": "これは日本語の文章です。\n".encode("cp932"),
    "docs/wide.txt": "wide café\n".encode("utf-16"),
}
SEARCHES = [
    (
        {"query": "total"},
        "a.py:1:def total(items):\ndocs/crlf.md:2:\fthe total\ndocs/latin.txt:1:café total",
    ),
    ({"query": "total(", "file_pattern": "*.py"}, "a.py:1:def total(items):"),
    ({"query": "-x a|b"}, "a.py:2:    return sum(items)  # -x a|b"),
    ({"query": "café"}, "docs/latin.txt:1:café total\ndocs/wide.txt:1:wide café"),
    ({"query": "日本語"}, "docs/japan.txt:1:これは日本語の文章です。"),
    ({"query": "é t.t", "regex": True}, "docs/latin.txt:1:café total"),
    ({"query": r"caf\w t", "regex": True}, "docs/latin.txt:1:café total"),
    ({"query": "^[[:alpha:]]{3}[^x] tot.l", "regex": True}, "docs/latin.txt:1:café total"),
    ({"query": "(?i)^total$", "regex": True}, "docs/crlf.md:1:Total"),
    ({"query": "(?<=def )total", "regex": True}, "a.py:1:def total(items):"),
    ({"query": r":\s+return", "regex": True}, f"No matches. {NOT_SEARCHED}"),
    ({"query": "total", "file_pattern": "ignored.txt"}, "ignored.txt:1:total"),
    ({"query": "total", "file_pattern": ".env"}, f"Nothing was searched. {NO_FILES}"),
    ({"query": "total", "file_pattern": "../*"}, f"Nothing was searched. {NO_FILES}"),
    ({"query": "t", "files_only": True, "file_pattern": "*.{py,md}"}, "a.py\ndocs/crlf.md"),
    ({"query": "hit", "context": 1}, "n-2-b\nn:3:hit\nn:4:hit\nn-5-c\nn:6:hit\nn-7-d"),
    ({"query": "bog", "file_pattern": "node_modules/marsh"}, "node_modules/marsh/lib/m.js:1:bog"),
    ({"query": "bog", "file_pattern": "**/node_modules/**/*.js"}, "node_modules/marsh/lib/m.js:1:bog"),
    (
        {"query": "sum|add"},
        f"No matches. The query was taken literally; for a pattern, set regex. {NOT_SEARCHED}",
    ),
]


@pytest.mark.parametrize("ripgrep", [True, False])
async def test_the_hits_are_the_same_with_and_without_ripgrep(bench, project, monkeypatch, ripgrep):
    monkeypatch.setenv("PATH", str(Path(needs("rg")).parent) if ripgrep else "")
    write_tree(project, FILES)
    for arguments, expected in SEARCHES:
        assert await bench.tool("search_code", **arguments) == expected


@pytest.mark.parametrize("ripgrep", [True, False])
async def test_a_glob_finds_the_same_files_with_and_without_ripgrep(bench, project, monkeypatch, ripgrep):
    monkeypatch.setenv("PATH", str(Path(needs("rg")).parent) if ripgrep else "")
    names = ["a.js", "lib/src/b.js", "src/c.js", "src/gen.js", "src/next.js/d.md", "src/ui/.e.ts", "out/f.js"]
    names += ["app/[slug]/page.tsx", "app/(shop)/[[...post-id]]/x.tsx"]
    write_tree(project, dict.fromkeys(names, "") | {".gitignore": "gen.js\nout/\n"})
    (project / "linked").symlink_to("out")
    for glob, expected in {
        "*.js": "a.js lib/src/b.js src/c.js",
        "src/**/*.{js,ts}": "src/c.js src/ui/.e.ts",
        "./src/ui/*": "src/ui/.e.ts",
        "src/next.js": "src/next.js/d.md",
        "project/src/*.js": "src/c.js",
        f"{project}/src/*.js": "src/c.js",
        "*/src/*.js": "lib/src/b.js src/c.js",
        "!{src,app}/**": ".gitignore a.js lib/src/b.js",
        "out/*.js": "out/f.js",
        "linked/*.js": "linked/f.js",
        "app/[slug]/*.tsx": "app/[slug]/page.tsx",
        "app/\\[slug\\]/[o-q]*": "app/[slug]/page.tsx",
        "app/**/[[...post-id]]/*": "app/(shop)/[[...post-id]]/x.tsx",
        "*.go": NO_FILES,
    }.items():
        assert (await bench.tool("find_files", pattern=glob)).replace("\n", " ") == expected


async def test_reads_and_searches_see_what_is_typed_and_not_what_was_deleted(start_editor, model):
    editor = await start_editor()
    editor.open("a.py", "def old_name(): ...\n")
    editor.type("a.py", "\ndef new_name(): ...\n")
    editor.open("b.py")
    editor.type("b.py", "new_name()\n")
    asked = [
        ("search_code", {"query": "_name"}),
        ("search_symbols", {"name": "_name"}),
        ("find_files", {"pattern": "*.py"}),
        ("list_directory", {"path": "."}),
        ("read_file", {"path": "a.py"}),
        ("get_file_info", {"path": "b.py"}),
    ]
    model.script(calls(*asked), says("Seen."))
    await editor.ask("Look.")
    assert model.requests[-1].tool_results == [
        "a.py:2:def new_name(): ...\nb.py:1:new_name()",
        "a.py:2-2: function new_name: def new_name(): ...",
        "a.py\nb.py",
        "a.py\nb.py (not on disk yet)",
        "1|\n2|def new_name(): ...",
        "b.py: file, not on disk yet, 1 line, has unsaved changes",
    ]


async def test_many_hits_come_a_page_at_a_time(bench, project):
    write_tree(project, {"a.txt": "hit\n" * 250})
    *first, hint = (await bench.tool("search_code", query="hit")).split("\n")
    assert hint == "[Cut here. Narrow the call, or repeat it with offset=200.]"
    rest = (await bench.tool("search_code", query="hit", offset=200)).split("\n")
    assert first + rest == [f"a.txt:{number}:hit" for number in range(1, 251)]


@pytest.mark.parametrize(
    ("query", "remedy"),
    [
        ("(", "Escape special characters"),
        ("(a|aa)+(?=c)$", "avoid nested repeats"),
        ("((a{999}){999}){999}", "Use + or *"),
        ("a\nb", "one of the lines"),
        ("a" * 3_000, "a part of it"),
    ],
    ids=["malformed", "slow to match", "slow to compile", "two lines", "long"],
)
async def test_a_bad_pattern_is_answered_with_a_remedy(bench, project, monkeypatch, query, remedy):
    monkeypatch.setattr(patterns, "MATCH_SECONDS", 0.05)
    write_tree(project, {"a.txt": "a" * 80 + "bc\n"})
    assert remedy in await bench.tool("search_code", query=query, regex=True)


async def test_a_search_that_is_out_of_time_stops_and_knows_it(bench, project):
    write_tree(project, {"a.txt": "hit\n"})
    search = Search(bench.project.workspace, lambda path: True, seconds=-1)
    assert await search.run(lambda: list(search.hits(LinePattern("hit", is_regex=False)))) == []
    assert search.timed_out


async def test_every_root_is_searched_and_the_names_can_be_read_back(start_bench, project, tmp_path):
    other = write_tree(tmp_path.resolve() / "lib", {"b.py": "def hit(): ...\n"})
    write_tree(project, {"a.py": "hit()\n"})
    bench = await start_bench(roots=[project, other])
    assert await bench.tool("search_code", query="hit") == "a.py:1:hit()\nlib/b.py:1:def hit(): ..."
    assert await bench.tool("find_files", pattern="lib/*.py") == "lib/b.py"
    assert await bench.tool("list_directory", path=".") == "a.py\nlib/ (another workspace folder)"
    assert await bench.tool("read_file", path="lib/b.py") == "1|def hit(): ..."


async def test_what_a_rule_denies_is_not_found(start_bench, project):
    write_tree(project, {"private/a.py": "def hit(): ...\n"})
    bench = await start_bench(rules={"deny": ["read_file(private/**)"]})
    assert "a.py" not in await bench.tool("search_code", query="hit")
    assert "a.py" not in await bench.tool("search_symbols", name="hit")
    assert "a.py" not in await bench.tool("find_files", pattern="*")
    assert "a.py" not in await bench.tool("list_directory", path=".", recursive=True)


async def test_symbols_come_exact_first_and_functions_include_methods(bench, project):
    source = "def repay(): ...\nclass Payment:\n    def pay(self):\n        repay()\n"
    write_tree(project, {"a.py": source, "b.go": "package b\nfunc Pay() {}\n"})
    method = "a.py:3-4: method Payment.pay: def pay(self):"
    assert (await bench.tool("search_symbols", name="pay", kind="function")).split("\n") == [
        method,
        "b.go:2-2: function Pay: func Pay() {}",
        "a.py:1-1: function repay: def repay(): ...",
    ]
    assert await bench.tool("search_symbols", name="Payment.pay") == method
    assert (
        await bench.tool("search_symbols", name="pay", kind="class")
        == "a.py:2-4: class Payment: class Payment:"
    )
    assert "use one of: function" in await bench.tool("search_symbols", name="pay", kind="verb")


async def test_a_setting_takes_find_files_away(start_bench, model):
    model.script(says("Hello."))
    await (await start_bench(findFiles=False)).ask("Hi.")
    assert {"search_code", "find_files"} & set(model.requests[0].tool_names) == {"search_code"}
