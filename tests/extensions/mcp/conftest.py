import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest


@pytest.fixture(scope="session")
def tracker():
    """`url` is where tracker_server.py listens. Its one registered client returns to `callback_port`."""
    with socket.create_server(("127.0.0.1", 0)) as spare:
        callback_port = spare.getsockname()[1]
    with socket.create_server(("127.0.0.1", 0)) as listener:
        program, descriptor = Path(__file__).with_name("tracker_server.py"), listener.fileno()
        words = [sys.executable, program, str(descriptor), str(callback_port)]
        with subprocess.Popen(words, pass_fds=[descriptor]) as process:
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            yield SimpleNamespace(url=url, callback_port=callback_port)
            process.kill()
