import pytest

from ghostline_lsp import events
from ghostline_lsp.errors import GhostlineError
from tests.support import says


@pytest.fixture
def own(home):
    (home / ".config/ghostline").mkdir(parents=True)
    return home / ".config/ghostline/config.toml"


@pytest.fixture
def projects(project):
    (project / ".ghostline").mkdir()
    return project / ".ghostline/config.toml"


async def test_later_layers_win_and_rules_add_up(start_bench, own, projects, monkeypatch):
    own.write_text(
        'maxRounds = 1\nmaxAudits = 1\nmodel = "own"\napproval = "all"\nrules.deny = ["run_python"]'
    )
    projects.write_text('maxRounds = 2\nrules.deny = ["delete_file"]')
    monkeypatch.setenv("GHOSTLINE_MODEL", "variable")
    monkeypatch.setenv("GHOSTLINE_APPROVAL", "write")

    bench = await start_bench(wire=None, approval="auto", rules={"deny": ["rename_file"]})

    got = bench.project.settings
    assert (got.max_audits, got.max_rounds, got.model, got.approval) == (1, 2, "variable", "auto")
    assert got.rules.deny == ("run_python", "delete_file", "rename_file")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
async def test_a_file_as_windows_saves_it_is_read(start_bench, own, encoding):
    own.write_bytes("# réglages\r\nmaxRounds = 7\r\n".encode(encoding))

    assert (await start_bench()).project.settings.max_rounds == 7


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('approval = "never"', r"'approval' in .*config.toml is wrong: Input should be 'auto'"),
        ('rules.alow = ["x"]', "'rules.alow' .* no such key"),
        ('[rules]\napproval = "auto"', r"`approval` in .*config.toml is under \[rules\]. Move it up"),
        ("[profiles.a]\nmaxRounds = 3", r"`maxRounds` in .*config.toml is under \[profiles.a\]. Move it up"),
        ('[roles]\nsandbox = "off"', r"`sandbox` in .*config.toml is under \[roles\]. Move it up"),
        ('[mcpServers]\nmode = "ask"', r"`mode` in .*config.toml is under \[mcpServers\]. Move it up"),
        ("[profiles.a]\nmax_tokens = 3", "no such key. Did you mean 'outputTokens'"),
        ('[profiles.a]\napiKey = "x"', "no such key.*the name of the variable"),
        ("model = gpt", "not valid TOML.*line 1"),
        (r'logFolder = "C:\Users\me"', "not valid TOML.*single quotes"),
        ("x = " + "[" * 5000, "not valid TOML"),
        ("#" * 2_000_000, "over 1 MB"),
    ],
    ids=lambda value: value[:20],
)
async def test_a_wrong_file_is_named_with_its_fault(start_bench, own, text, message):
    own.write_text(text)

    with pytest.raises(GhostlineError, match=message):
        await start_bench(rules={"allow": None}, profiles={"b": {}})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("maxTokens = 9", "Did you mean 'outputTokens'?"),
        ("num_ctx = 9", "Did you mean 'contextTokens'?"),
        ('api-base = "x"', "Did you mean 'baseUrl'?"),
        ('apiKey = "the-key"', "set `apiKeyEnv` to the name of the variable"),
        ('OPENAI_API_KEY = "the-key"', "Store it with /setup"),
        ('[mcpServers.x]\ndisabled = true\napproval = "auto"', "is under [mcpServers.x]. Move it up"),
        ('[mcpServers.x]\ndisabled = true\n[mcpServers.x.env]\nmodel = "a"', "is under [mcpServers.x.env]"),
        ('[extraBody]\ntemperature = 1\napproval = "auto"', "`approval` in"),
        ('model = "a"\n[profiles.a]\nprovider = "ollama"', "`baseUrl` in the test does not apply"),
    ],
)
async def test_a_key_that_has_no_effect_gets_its_remedy(start_bench, own, closed_port, text, message):
    own.write_text(text)

    [warning] = (await start_bench(wire=None, baseUrl=closed_port)).project.warnings

    assert message in warning
    assert "the-key" not in warning


async def test_a_misspelt_key_is_mentioned_once_and_a_mended_file_needs_no_restart(start_bench, model, own):
    own.write_text("max_rounds = 3")
    bench = await start_bench(wire="ollama")
    model.otherwise = says("Ok.")
    await bench.ask("One")
    own.write_text("maxRounds = 0")
    assert (await bench.ask("Two")).status == "failed"

    own.write_text("maxRounds = 3")

    assert ((await bench.ask("Three")).status, bench.project.settings.max_rounds) == ("done", 3)
    [warning] = bench.events(events.Notice)
    assert "Did you mean 'maxRounds'?" in warning.text


async def test_a_project_only_tightens_until_it_is_trusted_and_again_once_it_changes(start_bench, projects):
    projects.write_text('approval = "auto"\nafterRun = "true"\nsandbox = "required"')
    bench = await start_bench()

    def chosen():
        return (
            bench.project.settings.approval,
            bench.project.settings.after_run,
            bench.project.settings.sandbox,
        )

    assert chosen() == ("write", "", "required")
    await bench.ask("/trust")
    assert chosen() == ("auto", "true", "required")
    projects.write_text(projects.read_text().replace("true", "false"))
    await bench.project.reload()
    assert chosen() == ("write", "", "required")
