import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from ghostline_lsp.context.retrieval.ranking import rank_files
from ghostline_lsp.events import Notice
from tests.support.machine import TOOLS
from tests.support.trees import write_tree

pytest.importorskip("onnxruntime", reason="the embeddings extra is not installed")

FILES = {
    "a.py": "def login(user, password):\n    return hash(password) == user.digest\n",
    "b.py": "def draw_circle(canvas, radius, colour):\n    canvas.fill(colour)\n",
    "c.py": "def invoice_total(prices, vat):\n    return sum(prices) * vat\n",
    ".env": "password=hunter2",
}


@pytest.fixture
def minilm(monkeypatch):
    """The real model, downloaded once into the folder of development tools."""
    from huggingface_hub import constants

    from ghostline_lsp.context.index.embeddings import DEFAULT_MODEL
    from ghostline_lsp.context.index.minilm import LocalModel

    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(TOOLS / "huggingface"))
    try:
        LocalModel(DEFAULT_MODEL)
    except OSError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"cannot download {DEFAULT_MODEL}: {error}")


@pytest.fixture
def service():
    """An embedding service that knows one topic, in OpenAI's and Ollama's formats at once."""
    inputs = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            texts = json.loads(self.rfile.read(int(self.headers["Content-Length"]))).get("input", [])
            inputs.extend(texts)
            vectors = [[3.0, 0.0] if "circle" in text or "round" in text else [0.0, 2.0] for text in texts]
            data = [{"index": at, "embedding": vector} for at, vector in enumerate(vectors)]
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"data": data, "embeddings": vectors, "model_info": {}}).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield f"http://127.0.0.1:{server.server_port}", inputs
        server.shutdown()


async def best(bench, question):
    await bench.command("index", wait=True)
    async with bench.project.scope(None) as (scope, _):
        return [file.path.name for file in await rank_files(scope, question, None, 1)]


async def test_the_real_model_finds_what_shares_no_word_with_the_question(start_bench, project, minilm):
    write_tree(project, FILES)
    by_words, by_meaning = await start_bench(), await start_bench(embeddings="local")
    answers = {"authentication credentials": "a.py", "paint shapes": "b.py", "billing and taxes": "c.py"}
    for question, answer in answers.items():
        assert await best(by_words, question) == []
        assert await best(by_meaning, question) == [answer]


@pytest.mark.parametrize("provider", ["openai", "ollama"])
async def test_a_service_embeds_each_passage_once_and_no_secret(start_bench, project, service, provider):
    url, inputs = service
    write_tree(project, FILES)
    bench = await start_bench(provider=provider, baseUrl=url, embeddings="provider", embeddingModel="vectors")
    assert await best(bench, "something round") == ["b.py"]
    assert len(inputs) == 4
    write_tree(project, {"b.py": "square", "d.py": "circle", "a.py": FILES["a.py"]})
    assert await best(bench, "something round") == ["d.py"]
    assert len(inputs) == 7
    assert "hunter2" not in "".join(inputs)


@pytest.mark.parametrize(
    ("settings", "missing", "remedy"),
    [
        ({"embeddings": "provider"}, None, "Set embeddingModel"),
        ({"embeddings": "local", "embeddingModel": "~"}, None, "Cannot load the embedding model"),
        ({"embeddings": "local"}, "numpy", "pip install 'huggingface-hub"),
    ],
)
async def test_without_vectors_words_still_work(start_bench, project, monkeypatch, settings, missing, remedy):
    write_tree(project, FILES)
    if missing:
        monkeypatch.setitem(sys.modules, missing, None)
    bench = await start_bench(**settings)
    assert "b.py" in await bench.tool("search_by_meaning", query="circles")
    assert remedy in bench.events(Notice)[0].text
