"""A real Ollama with SmolLM2-135M. The model proves the wire, not the agent's judgement.

It is far too small to choose a call, so its template makes each prompt the wanted reply, several
times over, and it goes on in kind. Ollama parses that output and streams it as it would any other.
"""

import os
import socket
import subprocess
import tempfile
from pathlib import Path

import filelock
import httpx
import huggingface_hub
import pytest

from tests.support import needs, until
from tests.support.machine import TOOLS

CACHE = TOOLS / "models"
FILES = ["model.safetensors", "config.json", "tokenizer*.json", "special_tokens_map.json"]

# With spaces, or with all the closing brackets in a row, the model miscopies it.
CALL = '{"name":"edit_file","arguments":{"edits":[{"old":"one","new":"two"}],"path":"a.py"}}'
BLOCK = "a.py\n<<<<<<< SEARCH\none\n=======\ntwo\n>>>>>>> REPLACE"
TURN = "<|im_start|>%s\n%s<|im_end|>\n"
CALLS = (
    '{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}'
)


def template(opening, calls=""):
    """No message is in the prompt, so that the replies do not depend on how Ghostline words its own.

    `calls` is never rendered either: Ollama reads from it how to recognise a call.
    """
    return (
        '{{ $first := true }}{{ range .Messages }}{{ if eq .Role "assistant" }}{{ $first = false }}{{ end }}'
        + ("{{ if false }}" + calls + "{{ end }}{{ end }}")
        + ("{{ if $first }}" + opening + "{{ else }}" + primer("Done.") + "{{ end }}")
        + "<|im_start|>assistant\n"
    )


def primer(reply):
    return (TURN % ("user", "Again.") + TURN % ("assistant", reply)) * 3 + TURN % ("user", "Again.")


IF_OFFERED = '{{ range .Tools }}{{ if eq .Function.Name "edit_file" }}%s{{ end }}{{ end }}'
TEMPLATES = {"caller": template(IF_OFFERED % primer(CALL), CALLS), "talker": template(primer(BLOCK))}


def answers(url):
    try:
        return httpx.get(f"{url}/api/version", trust_env=False).is_success
    except httpx.TransportError:
        return False


def install(program, url, environment):
    with httpx.Client(base_url=url, trust_env=False, timeout=120) as client:
        if client.post("/api/show", json={"model": "smol"}).is_error:
            with tempfile.TemporaryDirectory(dir=CACHE) as folder:
                download(folder)
                subprocess.run(
                    [program, "create", "smol"], cwd=folder, env=environment, check=True, capture_output=True
                )
        options = {"num_thread": 1, "temperature": 0, "num_predict": 64, "repeat_penalty": 1}
        for name, text in TEMPLATES.items():
            body = {"model": name, "from": "smol", "template": text, "parameters": options, "stream": False}
            client.post("/api/create", json=body).raise_for_status()


def download(folder):
    try:
        huggingface_hub.snapshot_download(
            "HuggingFaceTB/SmolLM2-135M-Instruct", local_dir=folder, allow_patterns=FILES
        )
    except OSError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"cannot download SmolLM2-135M: {error}")
    Path(folder, "Modelfile").write_text("FROM .\n")


@pytest.fixture(scope="session")
def ollama(tmp_path_factory):
    """Its address. `caller` can call tools, and `talker` cannot."""
    program, folder = needs("ollama"), tmp_path_factory.mktemp("ollama")
    CACHE.mkdir(parents=True, exist_ok=True)
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{free.getsockname()[1]}"
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        "OLLAMA_HOST": url,
        "OLLAMA_MODELS": str(CACHE / "ollama"),
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_NOPRUNE": "1",
    }
    log = folder / "ollama.log"
    with (
        log.open("w") as output,
        subprocess.Popen([program, "serve"], env=environment, stdout=output, stderr=output) as server,
    ):
        try:
            until(lambda: answers(url), log.read_text)
            with filelock.FileLock(CACHE / "lock"):
                install(program, url, environment)
            yield url
        finally:
            server.terminate()
