"""Install this checkout in an environment of its own, and run `ghostline-lsp try`."""

import signal
import subprocess
import sys

from environment import prepare

if __name__ == "__main__":
    with subprocess.Popen([prepare(".venv-try") / "ghostline-lsp", "try", *sys.argv[1:]]) as tour:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the editor's
    sys.exit(tour.returncode)
