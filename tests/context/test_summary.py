from ghostline_lsp.context.summary import REQUEST, Carried
from ghostline_lsp.context.tokens import message_tokens
from ghostline_lsp.messages import AssistantMessage, Attachment, UserMessage


def requests_in(message):
    return [part.text for part in message.attachments if part.source == REQUEST]


def test_requests_and_the_mode_outlast_several_compactions():
    mode = Attachment("mode", "Change nothing.")
    messages = [UserMessage("One."), AssistantMessage("Yes."), UserMessage("Two.", (mode,))]
    for _ in range(3):
        messages = [Carried.of(messages, []).message("Prose.", 1_000, 500), AssistantMessage("Working.")]
    assert (requests_in(messages[0]), messages[0].text) == (["One."], "Two.")
    assert messages[0].attachments.count(mode) == 1


def test_of_too_many_requests_the_first_and_the_newest_are_kept():
    messages = [UserMessage(f"Request {number}. " + "word " * 100) for number in range(200)]
    summary = Carried.of(messages, [UserMessage("Latest.")]).message("Prose.", 1_000, 500)
    numbers = [int(text.split()[1].rstrip(".")) for text in requests_in(summary)]
    assert numbers == [0, *range(201 - len(numbers), 200)]
    assert 800 < message_tokens(summary) < 1_100
