"""A real Ollama and a real llama.cpp, with SmolLM2-135M.

The model proves the wire, not the agent's judgement.
It is far too small to choose a call, so its template makes each prompt the wanted reply, several
times over, and it goes on in kind. The server parses that output and streams it as it would any other.
"""

import contextlib
import os
import re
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


JINJA_TOOLS = "{% for tool in tools or [] %}{{ tool.function | tojson }}{% endfor %}"
JINJA_CALLS = (
    '{% for call in message.tool_calls or [] %}<tool_call>{"name": "{{ call.function.name }}", '
    '"arguments": {{ call.function.arguments | tojson }}}</tool_call>{% endfor %}'
)


def jinja(opening, tools="", calls=""):
    """The same for llama.cpp. It tries messages of its own on a template, and those are rendered truly."""
    return (
        "{% if 'Ghostline' not in messages[0].content | string %}"
        + (tools + "{% for message in messages %}")
        + (TURN % ("{{ message.role }}", "{{ message.content or '' }}" + calls) + "{% endfor %}")
        + ("{% elif messages | selectattr('role', 'equalto', 'assistant') | list %}" + primer("Done."))
        + ("{% else %}" + opening + "{% endif %}")
        + "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
    )


TAGGED = (
    '<tool_call>{"name": "edit_file", "arguments": '
    '{"path":"a.py","edits":[{"old":"one","new":"two"}]}}</tool_call>'
)
JINJA = {"caller": jinja(primer(TAGGED), JINJA_TOOLS, JINJA_CALLS), "talker": jinja(primer(BLOCK))}
JINJA["filler"] = JINJA["talker"]
FILL_IN_TOKENS = "".join(
    f" --override-kv tokenizer.ggml.fim_{part}_token_id=int:{token}"
    for token, part in enumerate(["pre", "suf", "mid"], 3)
)
"""The model has none, and llama.cpp refuses /infill without. These three are spare."""


def free_port():
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        return free.getsockname()[1]


@contextlib.contextmanager
def serving(command, environment, log, health):
    with (
        log.open("w") as output,
        subprocess.Popen(command, env=environment, stdout=output, stderr=output) as server,
    ):
        try:
            until(lambda: answers(health), log.read_text)
            yield
        finally:
            server.terminate()


def answers(url):
    try:
        return httpx.get(url, trust_env=False).is_success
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
    url = f"http://127.0.0.1:{free_port()}"
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        "OLLAMA_HOST": url,
        "OLLAMA_MODELS": str(CACHE / "ollama"),
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_NOPRUNE": "1",
    }
    with serving([program, "serve"], environment, folder / "log", f"{url}/api/version"):
        with filelock.FileLock(CACHE / "lock"):
            install(program, url, environment)
        yield url


@pytest.fixture(scope="session")
def llama_cpp(ollama, tmp_path_factory):
    """`llama_cpp("caller")` is the address of a server with that template, and the file that Ollama made."""
    program, folder, urls = needs("llama-server"), tmp_path_factory.mktemp("llama"), {}
    shown = httpx.post(f"{ollama}/api/show", json={"model": "smol"}, trust_env=False, timeout=60).json()
    source = re.search(r"^FROM (.+)", shown["modelfile"], re.MULTILINE)[1]
    weights = folder / "smol.gguf"  # In eight bits, it answers four times as fast.
    subprocess.run([needs("llama-quantize"), source, weights, "Q8_0", "1"], check=True, capture_output=True)

    def start(name):
        if name not in urls:
            (file := folder / f"{name}.jinja").write_text(JINJA[name])
            urls[name] = f"http://127.0.0.1:{(port := free_port())}"
            options = f"--jinja --temp 0 -c 8192 -np 1 -t 1 --no-warmup --host 127.0.0.1 --port {port}"
            options += FILL_IN_TOKENS if name == "filler" else ""
            command = [program, "-m", weights, "--chat-template-file", file, *options.split()]
            environment = {"HOME": str(folder), "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
            servers.enter_context(
                serving(command, environment, folder / f"{name}.log", f"{urls[name]}/health")
            )
        return urls[name]

    with contextlib.ExitStack() as servers:
        yield start
