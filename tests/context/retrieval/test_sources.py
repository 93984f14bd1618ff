from ghostline_lsp.events import Notice
from ghostline_lsp.providers.text_protocol.edit_blocks import write_block
from tests.support import fails, says
from tests.support.trees import write_tree

TAX = "def add_tax(price):\n    return price * 1.1\n"
FILES = {"tax.py": TAX, "ui/colours.py": "class Palette:\n    def _mix(self): ...\ndef _hidden(): ...\n"}


async def test_a_model_found_to_have_no_tools_gets_the_relevant_files_and_edits_them(
    start_bench, model, project
):
    write_tree(project, FILES)
    model.script(
        fails(400, "scripted does not support tools"), says(write_block("tax.py", "1.1", "1.2")), says("Ok.")
    )
    bench = await start_bench(approval="auto")
    assert (await bench.ask("Raise the tax to 20%.")).status == "done"
    last = model.requests[-1].text
    assert last.count(f'<file from="tax.py">\n{TAX}</file>') == 1
    assert "<repository_map>\ntax.py: add_tax\nui/colours.py: Palette\n</repository_map>" in last
    assert "_mix" not in last
    assert "1.2" in (project / "tax.py").read_text()


async def test_the_files_fit_a_small_window_and_start_at_the_match(start_bench, model, project):
    write_tree(project, {f"{name}.py": "x += 1\n" * 2_000 + TAX + "y += 2\n" * 2_000 for name in "abc"})
    model.capabilities = ["completion"]
    model.script(says("Ok."))
    assert (
        await (await start_bench(wire="ollama", contextTokens=4_096)).ask("Raise the tax.")
    ).status == "done"
    (request,) = model.requests
    assert TAX in request.text
    assert len(request.text) < 3_072 * 3.6


async def test_passages_can_go_with_every_request(start_bench, model, project):
    write_tree(project, FILES)
    model.script(says("Ok."))
    bench = await start_bench(retrieval="always")
    await bench.ask("Where is tax added?")
    assert f'<passage from="tax.py:1-2">\n{TAX}</passage>' in model.requests[0].text
    assert [notice.text for notice in bench.events(Notice)] == ["Added as context: tax.py:1-2"]


async def test_the_map_keeps_to_its_budget_and_says_what_is_missing(bench, project):
    write_tree(project, {f"deep/down/{number}.txt": "text" for number in range(45)} | FILES)
    *lines, rest = (await bench.command("map", tokens=100))["text"].split("\n")
    assert {"tax.py: add_tax", "ui/colours.py: Palette"} < set(lines)
    assert rest == f"[{47 - len(lines)} more files]"
    await bench.ask("/map")
    assert bench.user.shown[0][1].count("\n") == 46
