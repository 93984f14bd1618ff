import pytest

from ghostline_lsp import events
from ghostline_lsp.runtime.transcript.output import KEPT_CHARS
from ghostline_lsp.runtime.transcript.recorder import Recorder
from tests.support.transcript import Screen


def drawn(*happenings):
    """Each is an event, or an event and its parent call."""
    screen = Screen()
    recorder = Recorder("run", lambda change: screen.apply(change.to_json()))
    for each in happenings:
        recorder.take(*each) if isinstance(each, tuple) else recorder.take(each)
    assert screen.items() == [item.to_json() for item in recorder.items.values()]
    return screen


def output_of(pieces):
    started = events.ToolStarted("c", "run_command", "make")
    return drawn(started, *(events.ToolOutput("c", piece) for piece in pieces)).items()[0]["text"]


@pytest.mark.parametrize(
    ("raw", "clean"),
    [
        ("\x1b[1;32mok\x1b[0m\n", "ok\n"),
        ("a\r\nb\r\n", "a\nb\n"),
        ("start\n 10%\r\x1b[K 50%\r100%\ndone", "start\n100%\ndone"),
        ("\x1b]8;;http://a\x1b\\link\x1b]8;;\x1b\\ \x1b]0;title\a!\n", "link !\n"),
        ("\x1b(Bbell\a\x00\ttab\n", "bell\ttab\n"),
    ],
)
def test_output_is_cleaned_wherever_it_is_cut(raw, clean):
    for cut in range(len(raw)):
        assert output_of([raw[:cut], raw[cut:]]) == clean
    assert output_of(raw) == clean


@pytest.mark.parametrize("end", ["\n", ""])
def test_long_output_keeps_its_end(end):
    text = output_of(f"{number:0100}{end}" for number in range(1000))
    assert len(text) <= 2 * KEPT_CHARS
    assert text.startswith("…\n")
    assert text.endswith(f"{998:0100}{end}{999:0100}{end}")


def test_a_call_id_may_be_used_again_and_by_a_sub_agent():
    start, end = events.ToolStarted("0", "t", "T"), events.ToolFinished("0", "t", "T", "ok")
    screen = drawn(
        start, (start, "0"), (end, "0"), (events.Text("a"), "0"), end, start, events.Done("cancelled")
    )
    outer, inner, text, again, _ = screen.items()
    assert inner["parent"] == text["parent"] == outer["id"]
    assert [each["status"] for each in (outer, inner, again)] == ["ok", "ok", "cancelled"]
