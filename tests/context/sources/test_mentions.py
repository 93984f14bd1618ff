import base64
import json

import pytest

from ghostline_lsp.context.retrieval import ranking
from ghostline_lsp.context.sources.mentions import mentions_in, spell_mention
from ghostline_lsp.events import Notice
from tests.support import says
from tests.support.trees import write_tree

PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)
SOURCE = "import os\nclass Cart:\n    def add(self):\n        return 1\n"


@pytest.fixture(autouse=True)
def agreeable(model):
    model.otherwise = says("Fine.")


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("See @a.py, (@src/) and @Cart's size.", ["a.py", "src/", "Cart"]),
        ('@"my notes.md" or @a.py:3-4? @a.py:3-4!', ["my notes.md", "a.py:3-4"]),
        ("Mail a@b.org about `@cache` @ noon\n```\n@property\n```", []),
    ],
)
def test_mentions_are_told_from_prose(text, names):
    assert mentions_in(text) == names


@pytest.mark.parametrize("name", ["a.py", "my notes.md", "app/(shop)", "v1."])
def test_a_spelt_name_is_read_back(name):
    assert mentions_in(f"see {spell_mention(name)}.") == [name]


@pytest.mark.parametrize(
    ("mention", "shown"),
    [
        ("@src/cart.py", f'<file from="src/cart.py">\n{SOURCE}</file>'),
        ("@src/cart.py:1-2", '<excerpt from="src/cart.py:1-2">\nimport os\nclass Cart:\n</excerpt>'),
        ("@src", '<folder from="src">\nsrc/cart.py\n</folder>'),
        ("@Cart.add", '<symbol from="src/cart.py:3-4">\n    def add(self):\n        return 1\n</symbol>'),
        ("@map", "<repository_map>\nsrc/cart.py: Cart\n</repository_map>"),
    ],
)
async def test_a_mention_brings_what_it_names(bench, model, project, mention, shown):
    write_tree(project, {"src/cart.py": SOURCE})
    await bench.ask(f"Explain {mention}.")
    assert model.requests[0].said_by("user") == [f"{shown}\n\nExplain {mention}."]


@pytest.mark.parametrize(
    ("mention", "reason"),
    [
        ("@.env", "holds secrets"),
        ("@../diary.txt", "outside the workspace"),
        ("@gone.py", "No file, folder or symbol"),
        ("@false.png", "not a PNG"),
        ("@diff", "not in a git repository"),
    ],
)
async def test_what_cannot_be_shown_is_explained(bench, model, project, mention, reason):
    write_tree(project, {".env": "private", "../diary.txt": "private", "false.png": "private"})
    await bench.ask(f"{mention} and @someone")
    (notice,) = bench.events(Notice)
    assert notice.text.startswith(f"{mention} was left out.")
    assert reason in notice.text
    assert model.requests[0].said_by("user") == [f"{mention} and @someone"]


@pytest.mark.parametrize(("capabilities", "sent"), [(["tools", "vision"], True), (["tools"], False)])
async def test_an_image_goes_only_to_a_model_that_takes_it(start_bench, model, project, capabilities, sent):
    write_tree(project, {"shot.png": PNG})
    model.capabilities = ["completion", *capabilities]
    bench = await start_bench(wire="ollama")
    await bench.ask("What is wrong in @shot.png?")
    assert (base64.b64encode(PNG).decode() in json.dumps(model.requests[0].body)) == sent
    assert any("takes no images" in notice.text for notice in bench.events(Notice)) != sent


async def test_mentions_share_the_budget(start_bench, model, project):
    write_tree(project, {"big.txt": "big\n" * 50_000, "line.txt": "é" * 50_000, "small.txt": "small\n"})
    await (await start_bench(attachmentTokens=1_000)).ask("@big.txt @line.txt @small.txt")
    (text,) = model.requests[0].said_by("user")
    assert len(text.encode()) < 3_700
    assert all(part in text for part in ("of 50000", "characters cut", "\nsmall\n"))


async def test_a_map_from_an_unfinished_index_says_so(bench, model, project, monkeypatch):
    monkeypatch.setattr(ranking, "INDEX_SECONDS", 0)
    write_tree(project, {"src/cart.py": SOURCE})
    await bench.ask("Explain @map.")
    assert "[The index is still being built" in model.requests[0].text
    assert any("/index" in each.text for each in bench.events(Notice))
