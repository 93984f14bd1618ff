import re

from ghostline_lsp.context.index import index
from ghostline_lsp.events import Activity, Notice
from tests.support import calls, says
from tests.support.trees import write_tree


def origins(text):
    return re.findall(r'<passage from="(.*):\d+-\d+">', text)


async def found(bench, query):
    return origins(await bench.tool("search_by_meaning", query=query))


async def test_only_what_changed_is_indexed_again_even_by_another_process(start_bench, project, monkeypatch):
    write_tree(project, {"a.txt": "walrus", "b.txt": "walrus", "c.txt": "otter"})
    assert await (await start_bench()).command("index", wait=True) == {"files": 3}
    write_tree(project, {"a.txt": "penguin", "d.txt": "walrus"})
    (project / "b.txt").unlink()
    read, original = [], index.text_or_nothing
    monkeypatch.setattr(index, "text_or_nothing", lambda path: read.append(path.name) or original(path))
    bench = await start_bench(retrieval="tool")
    assert await found(bench, "walrus") == ["d.txt"]
    assert await found(bench, "penguins") == ["a.txt"]
    assert sorted(read) == ["a.txt", "d.txt"]


async def test_unsaved_text_is_indexed_until_it_is_thrown_away(start_editor, model):
    editor = await start_editor(retrieval="tool")
    editor.open("a.txt", "walrus\n")
    editor.type("a.txt", "penguin\n")
    for expected in ([[], ["a.txt"]], [["a.txt"], []]):
        model.script(
            calls(*(("search_by_meaning", {"query": word}) for word in ("walrus", "penguin"))), says("Ok.")
        )
        await editor.ask("Look.")
        assert [origins(result) for result in model.requests[-1].tool_results] == expected
        editor.close("a.txt")


async def test_secrets_and_ignored_binary_or_oddly_named_files_stay_out(start_bench, project):
    write_tree(project, dict.fromkeys([".env", "a.log", "ok.txt", "caf\udce9.txt"], "walrus"))
    write_tree(project, {".gitignore": "*.log", "a.bin": b"walrus\0", "big.txt": "walrus " * 200_000})
    assert await found(await start_bench(retrieval="tool"), "walrus") == ["ok.txt"]


async def test_a_rule_hides_a_file_that_was_indexed_before_it(start_bench, project):
    write_tree(project, {"private/a.txt": "walrus"})
    await (await start_bench()).command("index", wait=True)
    bench = await start_bench(retrieval="tool", rules={"deny": ["read_file(private/**)"]})
    assert await found(bench, "walrus") == []
    assert "private" not in (await bench.command("map"))["text"]


async def test_named_folders_of_documents_are_searched(start_bench, tmp_path):
    handbook = write_tree(tmp_path.resolve() / "handbook", {"leave.md": "# Holidays\nAsk a week ahead.\n"})
    bench = await start_bench(documents=[str(handbook), "missing"])
    result = await bench.tool("search_by_meaning", query="how do holidays work?")
    assert result == f'<passage from="{handbook}/leave.md:1-2">\n# Holidays\nAsk a week ahead.\n</passage>'
    assert "missing, which is not a folder" in bench.events(Notice)[0].text


async def test_a_long_build_shows_its_progress(bench, project):
    write_tree(project, {f"{number}.txt": "text" for number in range(120)})
    await bench.ask("/index")
    progress = [event.text for event in bench.events(Activity)]
    assert (progress[0], progress[-1]) == ("Indexing files: 0 of 120", "")
    assert bench.events(Notice)[-1].text.endswith("120.")
