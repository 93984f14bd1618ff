import json

import pytest

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.store import exchange
from tests.support import says

CALLS = [{"id": name, "name": "read_file", "arguments": {"path": name}} for name in "ab"]
ENTRIES = [
    {"role": "start", "system": "Be brief.", "tools": [], "model": "openai/scripted"},
    {"role": "user", "text": "Read.", "attachments": [{"source": "file", "text": "x", "origin": "a"}]},
    {"role": "assistant", "text": "", "calls": CALLS},
    {"role": "tool", "call_id": "a", "name": "read_file", "text": "walrus"},
    {"role": "tool", "call_id": "b", "name": "read_file", "text": "otter"},
    {"role": "note", "key": "mode", "value": "agent"},
    {"role": "assistant", "text": "Done."},
]
"""Format 1, which every later release must read."""


def document(entries=ENTRIES, /, **changes):
    nodes = [
        {"id": number + 1, "parent_id": number or None, "run_id": None, "created": 1.0, "entry": entry}
        for number, entry in enumerate(entries)
    ]
    whole = {
        "format": "ghostline-session",
        "version": 1,
        "title": "Old",
        "head": len(nodes),
        "entries": nodes,
    }
    return json.dumps(whole | changes)


@pytest.mark.parametrize(
    ("missing", "results"),
    [(None, ["walrus", "otter"]), (2, []), (3, ["Interrupted.", "otter"]), (4, ["walrus", "Interrupted."])],
)
async def test_an_import_makes_a_valid_request_whatever_it_lacks(bench, model, missing, results):
    text = document([entry for at, entry in enumerate(ENTRIES) if at != missing])
    await bench.command("session.resume", **await bench.command("session.import", text=text))
    model.script(says("Fine."))
    assert (await bench.ask("More.")).status == "done"
    assert [result.split()[0] for result in model.requests[0].tool_results] == results
    assert "Be brief." not in model.requests[0].text


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("# A chat", "not a session exported as JSON"),
        ("[" * 9_000, "not a session exported as JSON"),
        (document([{"role": "wizard"}]), "entries.0.entry"),
        (document().replace("1.0", "NaN"), "entries.0.created"),
        (document(version=2), "newer Ghostline"),
        (document(head=99), "lacks its last entry"),
        (document().replace('"parent_id": 1,', '"parent_id": 3,'), "out of order"),
        (" " * 10_001, "too large"),
    ],
    ids=range(8),
)
async def test_a_bad_import_is_explained_and_leaves_nothing(bench, monkeypatch, text, remedy):
    monkeypatch.setattr(exchange, "MAX_CHARS", 10_000)
    with pytest.raises(GhostlineError, match=remedy):
        await bench.command("session.import", text=text)
    assert await bench.command("session.list") == []
