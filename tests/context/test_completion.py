import asyncio
from unittest.mock import patch

import pytest

from ghostline_lsp.context import completion
from ghostline_lsp.context.completion import Completer
from tests.support.machine import PATIENCE
from tests.support.trees import write_tree

FILES = {
    "src/shop/cart.py": "class Cart:\n    def add_item(self): ...\n",
    "discard.txt": "",
    "my notes.md": "",
    "private.txt": "",
}


@pytest.fixture(autouse=True)
def time_to_search(monkeypatch):
    monkeypatch.setattr(completion, "SYMBOL_SECONDS", PATIENCE)


def completer_in(bench):
    return Completer(bench.project.workspace, lambda path: path.name != "private.txt", bench.project.lifetime)


@pytest.mark.parametrize(
    ("line", "inserts"),
    [
        ("see @car", ["@src/shop/cart.py", "@discard.txt", "@Cart"]),
        ("see @src/", ["@src/", "@src/shop/", "@src/shop/cart.py"]),
        ("see @di", ["@diagnostics", "@diff", "@discard.txt"]),
        ('see @"my n', ['@"my notes.md"']),
        ("see @add_", ["@Cart.add_item"]),
        ("see @priv", []),
        ("me@car", []),
        ("@car and", []),
    ],
)
async def test_a_mention_is_completed(bench, project, line, inserts):
    write_tree(project, FILES)
    found = await completer_in(bench).complete(line)
    assert [(each.insert, each.start) for each in found] == [(insert, 4) for insert in inserts]


async def test_a_large_project_is_listed_and_searched_again_while_the_user_types(bench, project, monkeypatch):
    monkeypatch.setattr(completion, "LARGE_PROJECT_FILES", 3)
    monkeypatch.setattr(completion, "LISTING_SECONDS", 0)
    write_tree(project, FILES)
    completer = completer_in(bench)

    async def labels(line):
        return [each.label for each in await completer.complete(line)]

    assert await labels("@car") == ["src/shop/cart.py", "discard.txt"]
    write_tree(project, {"cargo.txt": ""})
    while await labels("@car") != ["cargo.txt", "src/shop/cart.py", "discard.txt", "Cart"]:
        pass
    assert await labels("@add_") == ["Cart.add_item"]


async def test_the_keys_of_a_burst_share_one_listing_and_the_last_finds_the_symbol(bench, project):
    write_tree(project, FILES)
    completer = completer_in(bench)
    with patch.object(completion, "file_names", wraps=completion.file_names) as listing:
        answers = await asyncio.gather(*(completer.complete("@add_item"[:end]) for end in range(5, 10)))
    assert listing.call_count == 1
    assert [each.label for each in answers[-1]] == ["Cart.add_item"]
