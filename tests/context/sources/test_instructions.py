import pytest

from ghostline_lsp.events import Notice
from tests.support import calls, says
from tests.support.trees import write_tree


@pytest.fixture(autouse=True)
def agreeable(model):
    model.otherwise = says("Fine.")


async def test_the_users_and_the_projects_are_given_once(bench, model, project, home):
    write_tree(home, {".config/ghostline/AGENTS.md": "Be brief."})
    write_tree(project, {"AGENTS.md": "Use tabs.", "CLAUDE.md": "Use spaces."})
    await bench.ask("One.")
    await bench.ask("Two.")
    text = model.requests[-1].text
    assert [text.count(rule) for rule in ("Be brief.", "Use tabs.", "Use spaces.")] == [1, 1, 0]
    assert text.index("Be brief.") < text.index("Use tabs.")


async def test_a_change_arrives_in_a_new_message_and_history_only_grows(bench, model, project):
    write_tree(project, {"CLAUDE.md": "Use tabs."})
    await bench.ask("One.")
    write_tree(project, {"CLAUDE.md": "Use spaces."})
    await bench.ask("Two.")
    first, second = (request.body["messages"] for request in model.requests)
    assert second[: len(first)] == first
    assert "Use spaces." in model.requests[-1].said_by("user")[-1]


async def test_a_subfolders_come_when_the_agent_enters_it(bench, model, project):
    write_tree(project, {"a/AGENTS.md": "Outer.", "a/b/AGENTS.md": "Inner.", "c/AGENTS.md": "Other."})
    write_tree(project, {"a/b/x.py": "", "a/y.py": ""})
    model.script(calls("read_file", path="a/b/x.py"), calls("read_file", path="a/y.py"))
    await bench.ask("Look.")
    counts = [
        [request.text.count(rule) for rule in ("Outer.", "Inner.", "Other.")] for request in model.requests
    ]
    assert counts == [[0, 0, 0], [1, 1, 0], [1, 1, 0]]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
async def test_a_file_from_windows_reads_like_a_clean_one(bench, model, project, encoding):
    write_tree(project, {"AGENTS.md": "# Café\r\nDon’t guess.\r\n".encode(encoding)})
    await bench.ask("Hi.")
    assert '<instructions from="AGENTS.md">\n# Café\nDon’t guess.\n</instructions>' in model.requests[0].text


async def test_a_link_cannot_bring_in_a_file_from_outside(bench, model, project, tmp_path):
    write_tree(tmp_path, {"diary.txt": "Dear diary"})
    (project / "AGENTS.md").symlink_to(tmp_path / "diary.txt")
    await bench.ask("Hi.")
    assert "Dear diary" not in model.requests[0].text


@pytest.mark.parametrize(
    ("content", "warning"), [(b"\0", "left out"), ("word " * 200_000, "Shorten it")], ids=["binary", "huge"]
)
async def test_an_unusable_file_is_reported_and_the_run_goes_on(bench, project, content, warning):
    write_tree(project, {"AGENTS.md": content})
    assert (await bench.ask("Hi.")).status == "done"
    assert sum(warning in notice.text for notice in bench.events(Notice)) == 1
