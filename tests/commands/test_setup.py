"""The guided set-up, and the keys that it stores."""

import json
import stat
import tomllib
from dataclasses import replace

import pytest

from ghostline_lsp.commands.setup import candidates
from ghostline_lsp.events import Notice
from ghostline_lsp.user import Answer
from tests.providers.service import Service, error
from tests.providers.service import says as raw_says
from tests.support import eventually, fails, says

KEY, OLD_KEY = "the-new-key-0123456789", "the-old-key-0123456789"


@pytest.fixture
def config(home):
    (file := home / ".config" / "ghostline" / "config.toml").parent.mkdir(parents=True)
    return file


@pytest.fixture
async def service():
    started = await Service().start()
    yield started
    await started.aclose()


async def set_up(bench, *answers):
    """An answer is a text, or the start of a label. Returns what the user was told."""
    left = list(answers)

    def answer(question):
        if not left:
            return Answer()
        if question.kind == "text":
            return Answer(text=left.pop(0))
        wanted = left.pop(0)
        return Answer(next(label for label in question.choices if label.startswith(wanted)))

    bench.user.answer = answer
    bench.user.questions.clear()
    bench.envelopes.clear()
    await bench.ask("/setup")
    assert not left, bench.events(Notice)
    return "\n".join(notice.text for notice in bench.events(Notice))


def keys_sent(model):
    return [request.headers["authorization"].removeprefix("Bearer ") for request in model.requests]


def files_with(text, folder):
    return [path.name for path in folder.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


async def test_from_no_model_to_an_answer_with_the_key_in_one_private_file(
    start_bench, model, home, config, monkeypatch
):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", model.url)
    bench = await start_bench(wire=None, logLevel="debug")
    assert "/setup" in (await bench.ask("Hi")).error
    assert "Set up a model" in [action["label"] for action in bench.screen.items()[-1]["actions"]]

    model.script(says("Hello there."), says("At work."))
    told = await set_up(bench, "Anthropic", f" {KEY}\n", "scripted")

    assert "scripted says: Hello there." in told
    assert [question.secret for question in bench.user.questions] == [False, True, False]
    assert config.read_text() == (
        'model = "anthropic"\n\n[profiles.anthropic]\nprovider = "anthropic"\nmodel = "scripted"\n'
    )
    assert (await bench.ask("Hi again")).text == "At work."
    assert keys_sent(model) == [KEY, KEY]
    await bench.project.sessions.recent()
    assert files_with(KEY, home) == ["credentials.json"]
    assert stat.S_IMODE(next(home.rglob("credentials.json")).stat().st_mode) == 0o600
    assert KEY not in repr(bench.envelopes) + repr(bench.user.questions)


async def test_what_the_machine_has_comes_first(start_bench, model, closed_port, service, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", model.url)
    monkeypatch.setenv("GROQ_API_KEY", KEY)
    monkeypatch.setenv("GHOSTLINE_LOCAL_SERVERS", f"{closed_port},{service.url},{model.url}/v1")
    bench = await start_bench(wire=None)

    assert "nothing was changed" in await set_up(bench)

    host = model.url.removeprefix("http://")
    assert bench.user.questions[0].choices[:5] == (
        f"Ollama (running at {host})",
        "Groq (key from GROQ_API_KEY)",
        f"Local server (running at {host})",
        "Anthropic",
        "OpenAI",
    )
    assert KEY not in json.dumps(service.headers)


async def test_a_services_usual_variable_is_named_and_not_copied(
    start_bench, model, home, config, monkeypatch
):
    [groq] = [row for row in candidates.SERVICES if row.name == "Groq"]
    monkeypatch.setattr(candidates, "SERVICES", [replace(groq, url=f"{model.url}/v1")])
    monkeypatch.setenv("GROQ_API_KEY", KEY)
    model.script(says("Hello."))

    assert "comes from GROQ_API_KEY" in await set_up(await start_bench(wire=None), "Groq", "scripted")

    assert tomllib.loads(config.read_text())["profiles"]["groq"]["apiKeyEnv"] == "GROQ_API_KEY"
    assert model.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert files_with(KEY, home) == []


async def test_an_own_server_with_slips_on_the_way(start_bench, service, config):
    names = [f"maker/model-{number}" for number in range(300)]
    service.lookups["/v1/models"] = lambda _: (
        {"data": [{"id": name} for name in names]}
        if service.headers[-1].get("authorization") == f"Bearer {KEY}"
        else error(401, "Invalid key")
    )
    service.script(error(404, "The model does not exist"), raw_says("chat", "Hello."))
    bench = await start_bench(wire=None)

    told = await set_up(
        bench,
        *("Your own", OLD_KEY, service.url, OLD_KEY, KEY),
        *("maker/model-3", "Try again", "Another model", "MODEL-27", "maker/model-271"),
    )

    titles = [question.title for question in bench.user.questions]
    assert [title.partition(".")[0] for title in titles[2:5]] == [
        "That is no address",
        "It needs a key",
        "That key was refused",
    ]
    assert OLD_KEY not in told + "".join(titles)
    assert tomllib.loads(config.read_text())["profiles"]["own"] == {
        "provider": "openai",
        "baseUrl": f"{service.url}/v1",
        "model": "maker/model-271",
    }


async def test_nothing_is_kept_of_a_set_up_whose_model_never_answered(
    start_bench, model, home, config, monkeypatch
):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", model.url)
    model.script(fails(401, f"Incorrect key {KEY}"))

    told = await set_up(await start_bench(wire=None), "Anthropic", KEY, "scripted")

    assert "Incorrect key [key]" in told
    assert not config.exists()
    assert files_with(KEY, home) == []


async def test_a_stored_key_beats_a_refused_variable_and_goes_to_no_other_address(
    start_bench, model, service, monkeypatch
):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", model.url)
    monkeypatch.setenv("ANTHROPIC_API_KEY", OLD_KEY)
    bench = await start_bench(wire=None)
    model.script(fails(401), says("Hello."), fails(401))
    assert "Set ANTHROPIC_API_KEY" in (await bench.ask("Hi")).error

    await set_up(bench, "Anthropic (key from ANTHROPIC_API_KEY)", "Another key", KEY, "scripted")

    assert "the one that the set-up stored" in (await bench.ask("Hi")).error
    assert keys_sent(model) == [OLD_KEY, KEY, KEY]
    elsewhere = await start_bench(wire=None, provider="anthropic", baseUrl=service.url, model="other")
    await elsewhere.ask("Hi")
    assert service.bodies
    assert KEY not in json.dumps(service.headers)


async def test_a_key_goes_to_the_keyring_where_there_is_one(start_bench, model, home, monkeypatch):
    keyring, entries = pytest.importorskip("keyring"), {}
    monkeypatch.setattr(keyring, "set_password", lambda *given: entries.update({given[:2]: given[2]}))
    monkeypatch.setattr(keyring, "get_password", lambda *entry: entries.get(entry))
    monkeypatch.setenv("ANTHROPIC_BASE_URL", model.url)
    model.script(says("Hello."), says("At work."))
    bench = await start_bench(wire=None)

    assert "the system's keyring" in await set_up(bench, "Anthropic", KEY, "scripted")

    await bench.ask("Hi")
    assert keys_sent(model)[-1] == KEY
    assert files_with(KEY, home) == []


MINE = """\
# My settings, café
model = "ollama"   # the usual
approval = 'all'

[profiles.ollama]
baseUrl = "http://127.0.0.1:9/v1"

# Never these.
[rules]
deny = [
  "run_command(rm*)",  # ever
]
"""
ADDED = '\n[profiles.ollama2]\nprovider = "ollama"\nmodel = "scripted"\n'


@pytest.mark.parametrize(
    ("line_end", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16")]
)
async def test_the_rest_of_the_file_stays_as_it_was(
    start_bench, model, home, config, monkeypatch, line_end, encoding
):
    monkeypatch.setenv("OLLAMA_HOST", model.url)
    (real := home / "dotfile.toml").write_text(MINE, encoding, newline=line_end)
    config.symlink_to(real)
    model.ollama_models = ["scripted", "other"]
    model.otherwise = says("Hello.")
    bench = await start_bench(wire=None)

    for name in ("other", "scripted"):
        await set_up(bench, "Ollama", name)

    expected = MINE.replace('"ollama"', '"ollama2"') + ADDED
    assert real.read_bytes() == expected.replace("\n", line_end).encode(encoding)
    assert config.is_symlink()


@pytest.mark.parametrize(
    "text",
    [
        "profiles = { a = { model = 'b' } }",
        "profiles.a.model = 'b'",
        "[profiles]\na = { model = 'b' }\nollama = { provider = 'ollama' }",
        "[profiles.a]\nmodel = 'b'\n[roles.main]\nmodel = 'a'\n[profiles.ollama]\nprovider = 'ollama'",
        "model = 'claude-x'\napiKeyEnv = 'A'\nprofiles.a.model = 'b'\nprofiles.ollama.provider = 'ollama'",
    ],
)
async def test_any_way_of_writing_the_file_is_taken(start_bench, model, config, monkeypatch, text):
    monkeypatch.setenv("OLLAMA_HOST", model.url)
    config.write_text(text)
    model.script(says("Hello."))

    await set_up(await start_bench(wire=None), "Ollama", "scripted")

    later = await start_bench(wire=None)
    assert (await later.project.models.info()).name == "ollama/scripted"
    assert "a" in [offer["name"] for offer in await later.command("model.list")]


async def test_a_setting_that_would_win_later_is_named(start_bench, model, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", model.url)
    model.script(says("Hello."))
    bench = await start_bench()

    assert "`model` in the test will win" in await set_up(bench, "Ollama", "scripted")
    assert (await bench.project.models.info()).name == "ollama/scripted"


async def test_an_editor_that_would_show_a_key_is_not_asked_for_one(start_editor):
    editor = await start_editor(wire=None, plugin={"questions": True, "items": True})
    await editor.command("ask", prompt="/setup")
    [services] = await eventually(lambda: editor.received["question"])

    await editor.command("answer", id=services["id"], choice="Anthropic")

    await eventually(lambda: "Run `ghostline-lsp setup`" in str(editor.received["transcript"]))
    assert len(editor.received["question"]) == 1
