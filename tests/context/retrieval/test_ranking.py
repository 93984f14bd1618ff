import os

import pytest

from ghostline_lsp.context.retrieval.ranking import catch_up, rank_files
from tests.support.trees import write_tree

OTHERS = {f"other/{number}.txt": "nothing of the kind" for number in range(5)}


async def ranked(bench, question, active=None):
    async with bench.project.scope(None) as (scope, _):
        await catch_up(scope, patiently=True)
        return [scope.workspace.label(file.path) for file in await rank_files(scope, question, active, 5)]


@pytest.mark.parametrize(
    ("name", "text"),
    [("retry_delay.py", "x = 1\n"), ("z.py", "def retryDelay(): ...\n")],
    ids=["path", "symbol"],
)
async def test_a_name_counts_for_more_than_a_use(bench, project, name, text):
    write_tree(project, OTHERS | {name: text, "use.py": "x = retry_delay()\n"})
    assert await ranked(bench, "How are retries delayed?") == [name, "use.py"]


@pytest.mark.parametrize("order", [["a/x.txt", "b/x.txt"], ["b/x.txt", "a/x.txt"]])
async def test_of_equal_matches_the_newer_and_then_the_nearer_wins(bench, project, order):
    write_tree(project, OTHERS | dict.fromkeys(order, "walrus"))
    os.utime(project / order[1], (0, 0))
    assert await ranked(bench, "walrus") == order
    assert await ranked(bench, "walrus", (project / order[1]).with_name("active.py")) == order[::-1]


@pytest.mark.parametrize("question", ['foo.bar( "NEAR" -* ^', "the", "?", "a\0b"])
async def test_no_question_is_taken_for_syntax(bench, project, question):
    write_tree(project, OTHERS)
    assert await ranked(bench, question) == []
