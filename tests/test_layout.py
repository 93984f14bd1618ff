"""The shape of the source tree."""

from collections import Counter

from tests.support import REPO

MAX_MODULES = 16


def test_no_folder_holds_too_many_modules():
    modules = (path for path in (REPO / "ghostline_lsp").rglob("*.py") if not path.name.startswith("__"))
    counts = Counter(path.parent.relative_to(REPO).as_posix() for path in modules)

    assert {folder: count for folder, count in counts.items() if count > MAX_MODULES} == {}
