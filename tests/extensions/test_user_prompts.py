from ghostline_lsp.extensions.user_prompts import UserPrompt, expand, user_prompts
from tests.support import says
from tests.support.trees import write_tree


def test_prompts_come_from_both_folders_however_they_were_saved(project, home, tmp_path):
    review = '---\r\ndescription: "Review it"\r\n---\r\nBe harsh.\r\n'.encode("utf-16")
    write_tree(home / ".config/ghostline/prompts", {"review.md": review})
    folder = project / ".ghostline/prompts"
    write_tree(folder, {"review.md": "Be kind.", "add tests.md": "# Test\nAll.", "broken.md": b"\0"})
    write_tree(folder, {"empty.md": "\n", "mac.md": "---\rdescription: Old\r---\rTidy.\r"})
    (folder / "outside.md").symlink_to(write_tree(tmp_path, {"diary": "Dear diary"}) / "diary")
    assert user_prompts(project) == [
        UserPrompt("add-tests", "Test", "# Test\nAll."),
        UserPrompt("mac", "Old", "Tidy."),
        UserPrompt("review", "Review it", "Be harsh."),
    ]


def test_the_words_after_the_name_fill_the_placeholder_or_follow(project):
    write_tree(project / ".ghostline/prompts", {"port.md": "Port to $ARGUMENTS now.", "tidy.md": "Tidy up."})
    assert expand(r"/port C \1", project) == r"Port to C \1 now."
    assert expand("/tidy gently", project) == "Tidy up.\n\ngently"
    assert expand("/usr/bin is full", project) == "/usr/bin is full"


async def test_a_prompt_runs_as_a_slash_command_with_its_mentions(bench, model, project):
    write_tree(project, {".ghostline/prompts/check.md": "Check against @STYLE.md", "STYLE.md": "No tabs."})
    model.script(says("Fine."))
    await bench.ask("/check")
    assert model.requests[0].said_by("user") == [
        '<file from="STYLE.md">\nNo tabs.\n</file>\n\nCheck against @STYLE.md'
    ]
