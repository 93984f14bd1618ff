import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ghostline_lsp.messages import AssistantMessage, Replay, ToolSpec
from ghostline_lsp.providers.text_protocol.calls import with_written_calls
from ghostline_lsp.providers.text_protocol.tools import from_text

PARAMETERS = {"properties": {"path": {"type": "string"}, "start_line": {"type": "integer"}}}
TOOLS = (ToolSpec("read_file", "Read.", PARAMETERS),)
CALL = '{"name": "read_file", "arguments": {"path": "a.py"}}'
READ = ("read_file", {"path": "a.py"})


def recognise(text):
    return with_written_calls(AssistantMessage(text, replay=Replay("service", text)), TOOLS)


@pytest.mark.parametrize(
    ("text", "words", "calls"),
    [
        (CALL, "", [READ]),
        (f"\n```json\n{CALL}\n```\n", "", [READ]),
        (f"[{CALL}, {CALL}]", "", [READ, READ]),
        (f"{CALL}\n{CALL}", "", [READ, READ]),
        (f"<tool_call>\n{CALL}\n</tool_call>", "", [READ]),
        (f"Let me look.\n<tool_call>{CALL}</tool_call>\n<tool_call>{CALL}", "Let me look.", [READ, READ]),
        (f"[TOOL_CALLS][{CALL}]", "", [READ]),
        ('<|python_tag|>{"name": "read_file", "parameters": {"path": "a.py"}}', "", [READ]),
        ('{"function": {"name": "read_file", "arguments": "{\\"path\\": \\"a.py\\"}"}}', "", [READ]),
        (f"<think>So.</think>\n{CALL}", "<think>So.</think>", [READ]),
        (
            "<tool_call>\n<function=read_file>\n<parameter=path>\n12\n</parameter>\n"
            "<parameter=start_line>\n3\n</parameter>\n</function>\n</tool_call>",
            "",
            [("read_file", {"path": "12", "start_line": 3})],
        ),
    ],
)
def test_a_written_call_is_recognised(text, words, calls):
    reply = recognise(text)
    assert (reply.text, [(call.name, call.arguments) for call in reply.calls]) == (words, calls)
    assert (reply.stop, reply.replay) == ("tools", None)


@pytest.mark.parametrize(
    "text",
    [
        f"A call looks like this:\n```json\n{CALL}\n```",
        f"```json\n{CALL}\n```\nis how a call looks.",
        f"You could send {CALL} to read it.",
        f"For example:\n{CALL}",
        f"`{CALL}`",
        f"> <tool_call>{CALL}</tool_call>",
        f"The form is `<tool_call>{CALL}</tool_call>`",
        f"For example:\n```\n<tool_call>{CALL}</tool_call>\n```",
        f"<tool_call>{CALL}</tool_call>\nThat is what a call looks like.",
        f"<think>\n<tool_call>{CALL}</tool_call>\n</think>\nNo need.",
        f"<think>\n<tool_call>{CALL}</tool_call>",
        '{"name": "my-package", "arguments": {}}',
        '{"name": "read_file", "description": "Read.", "parameters": {"type": "object"}}',
        '{"name":"read_file","',
        "[" * 100_000,
    ],
    ids=lambda text: text[:40],
)
def test_a_quoted_example_is_left_as_text(text):
    reply = recognise(text)
    assert (reply.text, reply.calls) == (text, ())


@pytest.mark.parametrize("ending", ["", "</tool_call>"])
def test_a_broken_tagged_call_is_answered_but_never_run(ending):
    [call] = recognise('<tool_call>{"name": "read_file", "arguments": {"path": "a' + ending).calls
    assert call.arguments == {}
    assert "did not run" in call.problem


PIECES = [
    *("<tool_call>", "</tool_call>", "<function=read_file>", "</function>", "<parameter=start_line>"),
    *("</parameter>", "<think>", "</think>", "```", "\n", CALL, "{", "[", "]", '"', "null", "a.py"),
    *("\n<<<<<<< SEARCH\n", "\n=======\n", "\n>>>>>>> REPLACE\n"),
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=14).map("".join))
def test_any_text_gives_well_formed_calls_or_stays_whole(text):
    for reply in (recognise(text), from_text(AssistantMessage(text), TOOLS)):
        assert reply.calls or reply.text == text
        assert all(call.id and call.name and isinstance(call.arguments, dict) for call in reply.calls)
