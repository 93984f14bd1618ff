"""A package that is really installed, from the example in the docs."""

import os
import subprocess
import sys

import pytest

from tests.support import REPO, calls, needs, says
from tests.support.examples import example
from tests.support.trees import write_tree

BROKEN = """
gone = "no_such_module:Tool"
plain = "json:JSONDecoder"
"""


@pytest.fixture
def installed(tmp_path):
    """The environment of a server that has the package, with two broken entry points in each group."""
    metadata = example("extending.md", "toml", "entry-points")
    for group in ("tools", "sources"):
        metadata = metadata.replace(f'."ghostline.{group}"]\n', f'."ghostline.{group}"]{BROKEN}')
    files = {
        "pyproject.toml": metadata,
        "src/ghostline_glossary/__init__.py": example("extending.md", "python", "Glossary"),
    }
    package, target = write_tree(tmp_path / "package", files), tmp_path / "installed"
    install = [needs("uv"), "pip", "install", "--offline", "--python", sys.executable, "--target", target]
    subprocess.run([*install, package], check=True)
    return {"PYTHONPATH": os.pathsep.join([str(REPO), str(target)])}


async def test_a_package_adds_a_tool_and_a_source_and_broken_ones_are_named(start_editor, installed, model):
    editor = await start_editor(env=installed, rules={"deny": ["read_file(private.txt)"]})
    editor.open("a.txt", "saved")
    editor.type("a.txt", "three unsaved words")
    model.script(calls("count_words", path="a.txt"), calls("count_words", path="private.txt"), says("Three."))
    assert (await editor.ask("Count the SKU list."))["status"] == "done"
    assert "A stock-keeping unit" in model.requests[0].text
    counted, denied = model.requests[-1].tool_results
    assert (counted, denied[:6]) == ("a.txt has 3 words.", "Denied")

    warnings = "\n".join(editor.messages)
    assert warnings.count("The plugin gone (no_such_module:Tool) was left out") == 2
    assert "not a subclass of Tool" in warnings and "not a subclass of Source" in warnings

    model.script(says("Nothing."), says("One term."))
    await editor.ask("Hello.")
    await editor.ask("Explain @glossary")
    assert ["A stock-keeping unit" in request.text for request in model.requests[-2:]] == [False, True]
