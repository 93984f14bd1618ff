import pytest

from ghostline_lsp.context import completion, gather
from ghostline_lsp.context.retrieval import ranking
from ghostline_lsp.context.sources import mentions
from tests.support.machine import PATIENCE


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """What is found must not depend on how busy the machine is."""
    monkeypatch.setattr(ranking, "INDEX_SECONDS", PATIENCE)
    monkeypatch.setattr(gather, "SOURCE_SECONDS", PATIENCE)
    monkeypatch.setattr(mentions, "SYMBOL_SECONDS", PATIENCE)
    monkeypatch.setattr(completion, "SYMBOL_SECONDS", PATIENCE)
