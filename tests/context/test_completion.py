import pytest

from ghostline_lsp.context.completion import complete
from tests.support.trees import write_tree

FILES = {
    "src/shop/cart.py": "class Cart:\n    def add_item(self): ...\n",
    "discard.txt": "",
    "my notes.md": "",
    "private.txt": "",
}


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
    found = await complete(bench.project.workspace, lambda path: path.name != "private.txt", line)
    assert [(each.insert, each.start) for each in found] == [(insert, 4) for insert in inserts]
