"""A project, an empty home folder and a scripted model, for a benchmark to work in."""

import contextlib
import gc
import os
import statistics
import tempfile
import time
from pathlib import Path

from tests.support import REPO, ScriptedModel
from tests.support.bench import Bench


@contextlib.contextmanager
def scratch():
    """Gives the project's folder and the model."""
    with tempfile.TemporaryDirectory() as name, contextlib.closing(ScriptedModel()) as model:
        folder = Path(name).resolve()
        for variable in [each for each in os.environ if each.startswith(("GHOSTLINE_", "OPENAI_", "PYTHON"))]:
            del os.environ[variable]
        for kind in ("CONFIG", "DATA", "STATE", "CACHE"):
            os.environ[f"XDG_{kind}_HOME"] = str(folder / kind.lower())
        os.environ.update(OLLAMA_HOST=model.url, NO_PROXY="127.0.0.1", PYTHONPATH=str(REPO))
        os.environ["HOME"] = str(folder / "home")
        for name in ("home", "project"):
            (folder / name).mkdir()
        yield folder / "project", model


@contextlib.asynccontextmanager
async def bench_in(project, model, **settings):
    bench = Bench([project], model, model.settings() | settings)
    try:
        await bench.project.reload()
        gc.freeze()  # as the server does once it has started
        yield bench
    finally:
        await bench.project.aclose()


async def milliseconds(work):
    start = time.perf_counter()
    await work
    return (time.perf_counter() - start) * 1000


def spread(times):
    return f"median {statistics.median(times):.1f} ms, worst {max(times):.1f} ms"
