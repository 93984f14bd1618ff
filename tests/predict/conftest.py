import pytest


@pytest.fixture
def start(start_editor):
    """`start_editor`, with completion on."""
    usual = {"completionModel": "filler", "completionApi": "completions", "completionDelay": 0}
    return lambda **settings: start_editor(**usual | settings)
