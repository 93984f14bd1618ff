from datetime import datetime

from tests.support import says
from tests.support.sandbox import git, repository
from tests.support.trees import write_tree


async def test_the_first_request_says_where_the_model_is_once_and_briefly(start_bench, model, project):
    repository(project, {"src/a.py": "", "go.mod": "", ".gitignore": ".venv\n"})
    git(project, "switch", "-c", "topic")
    write_tree(project, {"src/a.py": "x", ".env": "", ".venv/pyvenv.cfg": ""})
    write_tree(project, {f"very long name of file {number} é.txt": "" for number in range(500)})
    model.otherwise = says("Hi.")
    bench = await start_bench(model="gpt-5")
    await bench.ask("Hi.")
    await bench.ask("Again.")

    first, second = model.requests
    said = first.text.partition("<environment>")[2]
    today = f"{datetime.now().astimezone():%Y-%m-%d}"
    for fact in (
        today,
        str(project),
        "src/, go.mod",
        "topic",
        "M src/a.py",
        ".venv is on the PATH",
        "go test",
    ):
        assert fact in said
    assert ".env" not in said
    assert first.size < 8_000
    assert second.body["messages"][:2] == first.body["messages"]
    assert second.text.count("<environment>") == 1
