"""The examples in the docs, so that tests can run them."""

import re

from tests.support.machine import REPO


def examples(page, language):
    text = (REPO / "docs" / page).read_text("utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)


def example(page, language, containing):
    (found,) = [block for block in examples(page, language) if containing in block]
    return found
