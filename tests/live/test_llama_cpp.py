import pytest

from ghostline_lsp.errors import ContextOverflow
from ghostline_lsp.messages import Request, UserMessage
from ghostline_lsp.providers.meter import Meter

pytestmark = pytest.mark.xdist_group("llama.cpp")

WIRES = {
    "chat": ("/v1", {"provider": "openai"}),
    "responses": ("/v1", {"provider": "openai", "api": "responses"}),
    "anthropic": ("", {"provider": "anthropic"}),
}


@pytest.mark.parametrize(("wire", "template"), [*((wire, "caller") for wire in WIRES), ("chat", "talker")])
async def test_a_real_reply_ends_as_an_edit(wire, template, llama_cpp, start_bench, project):
    (project / "a.py").write_text("x = 'one'\n")
    path, settings = WIRES[wire]
    bench = await start_bench(wire=None, baseUrl=llama_cpp(template) + path, outputTokens=64, **settings)
    info = await bench.project.models.info()
    assert (info.tools, info.images, info.context_tokens) == (template == "caller", False, 8192)
    done = await bench.ask("Change a.py.")
    assert (done.status, done.error, done.text) == ("done", None, "Done.")
    assert (project / "a.py").read_text() == "x = 'two'\n"


@pytest.mark.parametrize("wire", WIRES)
async def test_a_full_window_is_known(wire, llama_cpp, start_bench):
    path, settings = WIRES[wire]
    project = (await start_bench(wire=None, baseUrl=llama_cpp("caller") + path, **settings)).project
    meter = Meter(project.database, project.settings, "session", "run")
    request = Request("word " * 9000, (), (UserMessage("Hi"),))
    with pytest.raises(ContextOverflow):
        await project.models.respond(request, role="main", meter=meter, emit=lambda event: None)


def test_doctor_proves_the_model(llama_cpp, shell):
    url = llama_cpp("caller")
    proved = shell(
        "doctor",
        "--prove",
        "--set",
        "outputTokens=64",
        GHOSTLINE_PROVIDER="openai",
        GHOSTLINE_BASE_URL=f"{url}/v1",
    )
    for line in ("✓ call     edit_file", "✓ edit", "✓ rounds", "! image    it takes no images", "✓ speed"):
        assert line in proved.stdout
