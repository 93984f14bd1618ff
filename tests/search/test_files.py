import os
from pathlib import Path

import pytest

from ghostline_lsp.search.files import project_files
from tests.support import needs
from tests.support.trees import write_tree

NAMES = [
    "a.py",
    "a.log",
    ".hidden",
    "build/x.py",
    "build/keep.txt",
    "src/a.py",
    "src/a.log",
    "src/build/y.py",
    "src/data/b.log",
]
LOGS = {"a.log", "src/a.log", "src/data/b.log"}
BUILDS = {"build/x.py", "build/keep.txt", "src/build/y.py"}
CASES = {
    "by name at any depth": ({".gitignore": "*.log\n"}, LOGS),
    "saved on Windows": ({".gitignore": "\ufeff*.log\r\nbuild/\r\n"}, LOGS | BUILDS),
    "anchored": ({".gitignore": "/build\n"}, BUILDS - {"src/build/y.py"}),
    "not let back in below a hidden folder": ({".gitignore": "build/\n!build/keep.txt\n"}, BUILDS),
    "let back in": ({".gitignore": "build/*\n!build/keep.txt\n"}, {"build/x.py"}),
    "the contents of a folder": ({".gitignore": "build/**\n!build/keep.txt\n"}, {"build/x.py"}),
    "the deeper file wins": ({".gitignore": "*.log\n", "src/.gitignore": "!a.log\n"}, LOGS - {"src/a.log"}),
    "a folder let back in keeps other rules": ({".gitignore": "*.log\n", "src/.gitignore": "!data/\n"}, LOGS),
    "a folder let back in shows its files": (
        {".gitignore": "build/\n", "src/.gitignore": "!build/\n"},
        BUILDS - {"src/build/y.py"},
    ),
    "all but some": ({".gitignore": "*\n!*/\n!*.py\n!.gitignore\n"}, LOGS | {".hidden", "build/keep.txt"}),
    ".ignore beats .gitignore": ({"src/.gitignore": "*.log\n", ".ignore": "!*.log\n"}, set()),
    "git's own excludes": ({".git/info/exclude": "*.log\n"}, LOGS),
    "a broken line": ({".gitignore": "!\nx\\\n*.log\n"}, LOGS),
}


@pytest.fixture(params=["ripgrep", "python"], autouse=True)
def walker(request, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(needs("rg")).parent) if request.param == "ripgrep" else "")


async def names(*roots, buffers=()):
    return [file.name for file in await project_files(roots, buffers)]


@pytest.mark.parametrize("case", CASES)
async def test_ignore_files_hide_what_git_would(project, case):
    ignore_files, hidden = CASES[case]
    write_tree(project, dict.fromkeys(NAMES, "") | ignore_files)
    listed = {name for name in ignore_files if not name.startswith(".git/")}
    assert await names(project) == sorted({*NAMES, *listed} - hidden)


async def test_a_root_inside_a_repository_inherits_its_rules(project):
    write_tree(project, {".git/HEAD": "", ".gitignore": "*.log\n", "src/a.py": "", "src/a.log": ""})
    assert await names(project / "src") == ["a.py"]


@pytest.mark.parametrize("repository", [{}, {".git/HEAD": ""}])
async def test_a_folder_above_that_ignores_everything_does_not_hide_the_project(project, repository):
    write_tree(project, {".gitignore": "*\n", "work/src/a.py": ""} | repository)
    assert await names(project / "work") == ["src/a.py"]


async def test_a_repository_inside_another_has_its_own_rules(project):
    write_tree(project, {".git/HEAD": "", ".gitignore": "*.log\n", "lib/.git": "", "lib/a.log": ""})
    assert await names(project) == [".gitignore", "lib/a.log"]


async def test_links_and_pipes_are_left_out(project, tmp_path):
    write_tree(tmp_path, {"outside/secret.txt": "", "project/odd name\n'é.txt": ""})
    (project / "folder").symlink_to(tmp_path / "outside")
    (project / "file").symlink_to(tmp_path / "outside/secret.txt")
    os.mkfifo(project / "pipe")
    assert await names(project) == ["odd name\n'é.txt"]


async def test_a_file_in_a_buffer_alone_counts_unless_it_is_ignored(project, tmp_path):
    write_tree(project, {".gitignore": "build/\n"})
    buffers = [project / "new/a.py", project / "build/a.py", tmp_path / "elsewhere.py"]
    assert await names(project, buffers=buffers) == [".gitignore", "new/a.py"]


async def test_a_root_inside_another_gives_each_file_once(project):
    write_tree(project, {"a.py": "", "lib/b.py": ""})
    assert await names(project, project / "lib") == ["a.py", "b.py"]
