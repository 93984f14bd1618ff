import pytest

from ghostline_lsp.messages import Request, ToolSpec, UserMessage
from ghostline_lsp.providers import retries
from ghostline_lsp.providers.meter import Meter
from ghostline_lsp.providers.models import Models
from ghostline_lsp.settings import Settings
from ghostline_lsp.store.database import Database
from tests.providers.service import WIRES, Service

TOOLS = tuple(
    ToolSpec(name, "A tool.", {"type": "object", "properties": {"path": {"type": "string"}}})
    for name in ("read_file", "edit_file")
)


class Asker:
    """`Models` with all that a run would give it."""

    def __init__(self, database, values):
        self.settings = Settings.model_validate(values)
        self.models = Models(self.settings, database)
        self.meter = Meter(database, self.settings, "session", "run")
        self.events = []

    async def ask(self, *messages, tools=TOOLS, role="main"):
        request = Request("Be brief.", tools, messages or (UserMessage("Hi"),), "session")
        return await self.models.respond(request, role=role, meter=self.meter, emit=self.events.append)

    def seen(self, kind):
        return [event for event in self.events if isinstance(event, kind)]


@pytest.fixture
async def services():
    """Starts a server each time that it is called."""
    started = []

    async def start(tls=None):
        started.append(await Service().start(tls))
        return started[-1]

    yield start
    for each in started:
        await each.aclose()


@pytest.fixture
async def service(services, monkeypatch):
    """It also stands for every vendor's own address."""
    service = await services()
    for name in ("ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "OLLAMA_HOST"):
        monkeypatch.setenv(name, service.url)
    return service


@pytest.fixture
async def connect(service, tmp_path, monkeypatch):
    """`connect(wire, **settings)` points at `service` by `baseUrl`; with no wire, nothing is preset."""
    monkeypatch.setattr(retries, "FIRST_WAIT", 0.001)
    database, askers = Database(tmp_path / "store.db"), []

    def make(wire=None, **values):
        preset = {**WIRES[wire], "baseUrl": service.url, "model": "tiny"} if wire else {}
        askers.append(Asker(database, preset | values))
        return askers[-1]

    yield make
    for asker in askers:
        await asker.models.aclose()
    await database.aclose()
