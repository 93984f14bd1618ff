import json
import re

import pytest
from PIL import Image

from ghostline_lsp.tools.base import MAX_RESULT_CHARS
from tests.support import call, calls, says
from tests.support.trees import write_tree


async def test_files_read_alike_however_they_were_saved(bench, project):
    text = "café\n\fb\u2028c\n"
    forms = [text.encode(), text.replace("\n", "\r\n").encode("utf-8-sig"), text[:-1].encode("utf-16")]
    for content in forms:
        write_tree(project, {"a.txt": content})
        assert await bench.tool("read_file", path="a.txt") == "1|café\n2|\fb\u2028c"


async def test_a_range_says_where_it_lies(bench, project):
    write_tree(project, {"a.txt": "a\nb\nc\n", "empty": ""})
    assert await bench.tool("read_file", path="a.txt", start_line=2, end_line=2) == "2|b\n[lines 2-2 of 3]"
    assert "has 3 lines" in await bench.tool("read_file", path="a.txt", start_line=9)
    assert await bench.tool("read_file", path="empty") == "[The file is empty.]"


async def test_following_the_hints_reads_every_character(start_bench, project):
    lines = [*(f"line {number}" for number in range(2_000)), "x" * 40_000, "end"]
    write_tree(project, {"a.txt": "\n".join(lines)})
    bench, read, place = await start_bench(contextTokens=1_000_000), {}, {"start_line": 1}
    while place:
        page = await bench.tool("read_file", path="a.txt", **place)
        for number, text in re.findall(r"^(\d+)\|(.*)", page, re.MULTILINE):
            read[number] = read.get(number, "") + text
        place = {name: int(value) for name, value in re.findall(r"(start_\w+)=(\d+)", page)}
    assert list(read.values()) == lines


async def test_a_huge_line_is_cut_by_size_and_the_next_request_succeeds(bench, project):
    write_tree(project, {"app.min.js": "a=1;" * 250_000 + "needle" + "b=2;" * 250_000})
    found = await bench.tool("search_code", query="needle")
    assert len(found) < 400
    assert "needle" in found
    assert found.endswith("[cut: from column 999921 of 2000006]")
    read = await bench.tool("read_file", path="app.min.js")
    assert len(read) <= MAX_RESULT_CHARS
    assert "[Line 1 of 1 is cut" in read
    assert "needle" in await bench.tool("read_file", path="app.min.js", start_column=999_921)


async def test_a_small_window_gets_small_pages(start_bench, project):
    write_tree(project, {"a.txt": "some words\n" * 5_000})
    assert len(await (await start_bench(contextTokens=8_000)).tool("read_file", path="a.txt")) < 8_200


async def test_a_read_lets_the_file_be_rewritten(start_bench, project):
    write_tree(project, {"a.txt": "old\n"})
    bench = await start_bench(approval="auto")
    await bench.tool("read_file", path="a.txt")
    await bench.tool("write_file", path="a.txt", content="new\n")
    assert (project / "a.txt").read_text() == "new\n"


async def test_a_listing_hides_what_is_ignored_unless_asked_for_by_name(bench, project):
    write_tree(project, {".gitignore": "build/\n", ".git/HEAD": "", "build/x": "", "src/a.py": "", "z": ""})
    (project / "empty").mkdir()
    (project / "link").symlink_to(project / "src")
    top = ".gitignore\nempty/\nlink (link)\nsrc/\nz"
    assert await bench.tool("list_directory", path=".") == top
    assert await bench.tool("list_directory", path=".", recursive=True) == f"{top}\nsrc/a.py"
    assert await bench.tool("list_directory", path="build") == "build/x"


@pytest.mark.parametrize(
    ("tool", "path", "expected"),
    [
        ("get_file_info", "a.txt", r"a.txt: file, 4 bytes on disk, mode \d+, modified .*, 2 lines"),
        ("get_file_info", "src", r"src: folder, 1 entries, modified .*"),
        ("get_file_info", "src/b.bin", r".* not readable as text .*binary.*"),
        ("get_file_info", "gone", "gone does not exist.*"),
        ("list_directory", "a.txt", r".*not a folder. Use read_file."),
        ("list_directory", "gone", r"gone does not exist. Search for the name."),
        ("read_file", "src", r".*is a folder.*"),
    ],
)
async def test_each_kind_of_path_gets_a_fitting_answer(bench, project, tool, path, expected):
    write_tree(project, {"a.txt": "a\nb\n", "src/b.bin": b"\0"})
    assert re.fullmatch(expected, await bench.tool(tool, path=path))


async def test_a_path_that_nearly_fits_is_answered_with_the_real_one(bench, project):
    write_tree(project, dict.fromkeys(["src/utils.py", "src/util.py", "web/Cart.tsx", "secrets.json"], "x\n"))
    for tool, arguments, meant in [
        ("read_file", {"path": "src/Utils.py"}, "Did you mean src/utils.py?"),
        (
            "edit_file",
            {"path": "Cart.tsx", "edits": [{"old": "x", "new": "y"}]},
            "Did you mean web/Cart.tsx?",
        ),
        ("get_file_info", {"path": "web/cart.js"}, "Did you mean web/Cart.tsx?"),
        ("list_directory", {"path": "SRC"}, "Did you mean src?"),
        ("read_file", {"path": "secret.json"}, "Search for the name."),
    ]:
        assert await bench.tool(tool, **arguments) == f"{arguments['path']} does not exist. {meant}"


@pytest.mark.parametrize("wire", ["chat", "responses", "anthropic"])
async def test_an_image_follows_the_results_of_its_round(start_bench, model, project, wire):
    Image.new("RGB", (4_000, 100), "red").save(project / "shot.PNG")
    write_tree(project, {"fake.png": "text", "a.txt": "a"})
    reads = (call("read_file", path=name) for name in ("shot.PNG", "fake.png", "a.txt"))
    model.script(calls(*reads), says("Red."))

    assert (await (await start_bench(wire=wire)).ask("Look.")).text == "Red."
    shot, fake, _ = model.requests[-1].tool_results
    assert "to 2000×50" in shot and "not a PNG" in fake
    assert json.dumps(model.requests[-1].body).count("iVBORw0KGgo") == 1


async def test_a_model_that_takes_no_images_is_told_so(start_bench, project):
    Image.new("RGB", (4, 4)).save(project / "shot.png")
    assert "takes no images" in await (await start_bench(vision=False)).tool("read_file", path="shot.png")


async def test_a_placeholder_for_a_key_is_no_secret(start_bench, project, monkeypatch):
    keys = {
        "OPENAI": "lm-studio",
        "GROQ": "sk-no-key-required",
        "XAI": "sk-xxxxxxxx",
        "MISTRAL": "local-h0rse",
    }
    for name, key in keys.items():
        monkeypatch.setenv(f"{name}_API_KEY", key)
    write_tree(project, {"a.txt": " ".join(keys.values())})
    result = await (await start_bench()).tool("read_file", path="a.txt")
    assert result == "1|lm-studio sk-no-key-required sk-xxxxxxxx [key]"
