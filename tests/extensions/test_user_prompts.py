import pytest

from ghostline_lsp.events import Notice
from ghostline_lsp.extensions.discovery import PROMPTS
from ghostline_lsp.extensions.files import discover
from ghostline_lsp.extensions.user_prompts import UserPrompt, expand
from tests.support import says
from tests.support.trees import write_tree


async def test_prompts_come_from_both_folders_however_they_were_saved(bench, project, home):
    review = '---\r\ndescription: "Review it"\r\n---\r\nBe harsh.\r\n'.encode("utf-16")
    write_tree(home / ".config/ghostline/prompts", {"review.md": review})
    files = {
        "review.md": "Be kind.",
        "add tests.md": "# Test\nAll.",
        "mac.md": "---\rdescription: Old\r---\rTidy.\r",
        "long.md": "---\ndescription: >\n  A whole\n  paragraph.\n---\nGo.",
    }
    write_tree(project / ".ghostline/prompts", files)
    assert (await discover(PROMPTS, bench.project.workspace)).items == [
        UserPrompt("add-tests", "Test", "# Test\nAll."),
        UserPrompt("long", "A whole paragraph.", "Go."),
        UserPrompt("mac", "Old", "Tidy."),
        UserPrompt("review", "Review it", "Be harsh."),
    ]


@pytest.mark.parametrize("typed", ["/help", "/tools", "/fine"])
async def test_a_broken_prompt_is_named_and_the_rest_load(bench, model, project, tmp_path, typed):
    folder = write_tree(
        project / ".ghostline/prompts", {"fine.md": "Go.", "binary.md": b"\0", "empty.md": "\n"}
    )
    (folder / "outside.md").symlink_to(write_tree(tmp_path, {"diary": "Dear diary"}) / "diary")
    for name, target in {"gone.md": "absent", "loop.md": "loop.md", ".#fine.md": "me@host.1"}.items():
        (folder / name).symlink_to(target)
    model.script(says("Gone."))

    assert (await bench.ask(typed)).status == "done"

    warnings = "\n".join(each.text for each in bench.events(Notice) if each.level == "warning").splitlines()
    assert [line.partition(" was left out. ")[0] for line in warnings] == [
        f"The prompt in {folder}/{name}.md" for name in ("binary", "empty", "gone", "loop", "outside")
    ]
    assert [prompt.name for prompt in (await discover(PROMPTS, bench.project.workspace)).items] == ["fine"]


def test_the_words_after_the_name_fill_the_placeholder_or_follow():
    prompts = [UserPrompt("port", "", "Port to $ARGUMENTS now."), UserPrompt("tidy", "", "Tidy up.")]
    assert expand(r"/port C \1", prompts) == r"Port to C \1 now."
    assert expand("/tidy gently", prompts) == "Tidy up.\n\ngently"
    assert expand("/usr/bin is full", prompts) == "/usr/bin is full"


async def test_a_prompt_runs_as_a_slash_command_with_its_mentions(bench, model, project):
    write_tree(project, {".ghostline/prompts/check.md": "Check against @STYLE.md", "STYLE.md": "No tabs."})
    model.script(says("Fine."))
    await bench.ask("/check")
    assert model.requests[0].said_by("user") == [
        '<file from="STYLE.md">\nNo tabs.\n</file>\n\nCheck against @STYLE.md'
    ]
