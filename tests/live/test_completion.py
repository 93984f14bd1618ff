"""Fill-in-the-middle at real servers. The model can only go on with a pattern, which proves the wire."""

from contextlib import aclosing

import httpx
import pytest

from ghostline_lsp.predict.service import Service, meter_for
from ghostline_lsp.providers.wires.fill import Gap

pytestmark = pytest.mark.xdist_group("llama.cpp")

GAP = Gap("a.py", "one = 1\ntwo = 2\nthree = 3\nfour = 4\nfive =", "\n")
RAW = "{{ .Prompt }}{{ if false }}{{ .Suffix }}{{ end }}"
"""Ollama reads from a template that names the suffix that its model can fill in."""


async def fill(project, model, api):
    """The model's text, or else the problem."""
    meter = meter_for(project.workspace, project.settings)
    async with aclosing(Service(project.settings, model, api, meter, lambda: None)) as service:
        filling = await service.complete(GAP)
    assert not filling or (meter.usage.input_tokens > 20 and meter.usage.output_tokens and not filling.cut)
    return filling.text if filling else service.problem


async def test_ollama_fills_in_and_says_when_a_model_cannot(ollama, start_bench):
    options = {"num_thread": 1, "stop": ["\n"]}
    body = {"model": "filler", "from": "smol", "template": RAW, "parameters": options, "stream": False}
    httpx.post(f"{ollama}/api/create", json=body, trust_env=False, timeout=60).raise_for_status()
    project = (await start_bench(wire=None, provider="ollama", baseUrl=ollama, contextTokens=512)).project

    assert await fill(project, "filler", None) == " 5"
    assert "does not support insert. Check `completionModel`" in await fill(project, "talker", "ollama")


async def test_llama_cpp_fills_in(llama_cpp, start_bench):
    url = f"{llama_cpp('filler')}/v1"
    project = (await start_bench(wire=None, baseUrl=url, extraBody={"stop": ["\n"]})).project
    assert await fill(project, "smol", "completions") == " 5"

    # It has never seen the tokens that mark the gap, so a grammar leads it.
    await project.override({"extraBody": {"grammar": 'root ::= " 5"'}})
    assert await fill(project, "smol", "infill") == " 5"
