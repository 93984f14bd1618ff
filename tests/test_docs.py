"""The manual against the product."""

import re
import shlex
import tomllib

import pytest

from ghostline_lsp.runtime import configuration
from ghostline_lsp.terminal.arguments import parse
from scripts.reference import pages
from tests.support import REPO

PAGES = [REPO / "README.md", *sorted(REPO.glob("docs/*.md")), *REPO.glob("benchmarks/**/*.md")]


def blocks(language):
    fenced = re.compile(rf"^```{language}\n(.*?)^```", re.MULTILINE | re.DOTALL)
    return [(page.name, block) for page in PAGES for block in fenced.findall(page.read_text("utf-8"))]


def test_the_references_are_current():
    stale = [page.name for page, text in pages().items() if page.read_text("utf-8") != text]

    assert not stale, "run `python -m scripts.reference`"


def test_every_example_of_settings_is_valid():
    for name, block in blocks("toml"):
        layer = tomllib.loads(block)
        if not re.match(r"# \S*(?<!config)\.toml", block):
            configuration.check({name: layer})


def test_every_example_of_the_command_line_parses():
    lines = [
        line for _, block in blocks("sh") for line in re.findall(r"(?:^|\| )ghostline-lsp .*", block, re.M)
    ]

    assert len(lines) > 10
    for line in lines:
        parse(shlex.split(re.split(r" [|>] ", line)[0].lstrip("| "), comments=True)[1:])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings
        ]


def test_no_page_has_the_marks_of_a_merge_conflict():
    marks = re.compile(r"^(<{7}|>{7}) (?!SEARCH|REPLACE)", re.MULTILINE)

    assert [page.name for page in PAGES if marks.search(page.read_text("utf-8"))] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")

    assert [page.name for page in REPO.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []
