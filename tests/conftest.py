import asyncio
import os
import re
import socket

import pytest
from hypothesis import HealthCheck, settings

from tests.support import REPO, ScriptedModel
from tests.support.machine import TOOLS

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

OUTSIDE = re.compile(
    r"(ANTHROPIC|OPENAI|OLLAMA|GHOSTLINE|OTEL|XDG|AWS|AZURE|GOOGLE|CLOUD_ML|CLOUDSDK)_.*"
    r"|.*_API_KEY|PYTHON.*|VIRTUAL_ENV|SHELL|NO_COLOR|TMUX.*"
)


@pytest.fixture(scope="session")
def closed_port():
    """A loopback address of our own at which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch, closed_port):
    """An empty home folder, no keys, and no default address that leads off this machine."""
    folder = tmp_path_factory.mktemp("home")
    for name in filter(OUTSIDE.fullmatch, list(os.environ)):
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    for kind, place in {
        "CONFIG": ".config",
        "DATA": ".local/share",
        "STATE": ".local/state",
        "CACHE": ".cache",
    }.items():
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(folder / place))
    for name in ("OLLAMA_HOST", "OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "GHOSTLINE_LOCAL_SERVERS"):
        monkeypatch.setenv(name, closed_port)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    monkeypatch.setenv("NO_GCE_CHECK", "true")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1,localhost")
    monkeypatch.setenv("PYTHONPATH", str(REPO))
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{TOOLS / 'editors' / 'bin'}")
    return folder


@pytest.fixture
def project(tmp_path):
    folder = tmp_path.resolve() / "project"
    folder.mkdir()
    return folder


@pytest.fixture
def model():
    scripted = ScriptedModel()
    yield scripted
    scripted.close()


@pytest.fixture
async def start_editor(project, model):
    """`await start_editor(profile=…, plugin=…, approval="auto")`. Other keywords are settings."""
    from tests.support.editor import Editor

    editors = []

    async def start(
        *, wire="chat", profile="neovim", plugin=None, folders=None, name=None, env=None, **settings
    ):
        editors.append(editor := Editor(project))
        settings = (model.settings(wire) if wire else {}) | settings
        return await editor.start(
            settings, profile=profile, plugin=plugin, folders=folders, name=name, env=env
        )

    yield start
    for editor in editors:
        await editor.stop()


@pytest.fixture
async def start_bench(project, model):
    """`await start_bench(approval="auto")`. Other keywords are settings."""
    from tests.support.bench import Bench

    benches = []

    async def start(*, wire="chat", roots=None, editor=None, **settings):
        benches.append(
            bench := Bench(
                roots or [project], model, (model.settings(wire) if wire else {}) | settings, editor
            )
        )
        await bench.project.reload()
        return bench

    yield start
    for bench in benches:
        await bench.project.aclose()
    ours = [task for task in asyncio.all_tasks() if "/ghostline_lsp/" in repr(task)]
    assert not ours, "a task outlived its runtime"


@pytest.fixture
def shell(project, model):
    """`ghostline-lsp` as a real process in the project, with the scripted model."""
    from tests.support.shell import Shell

    return Shell(project, model)


@pytest.fixture
async def bench(start_bench):
    return await start_bench()
