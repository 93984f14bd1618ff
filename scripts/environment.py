"""A virtual environment for this checkout, made on first use with nothing but the standard library."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

REPO = Path(__file__).resolve().parents[1]


def prepare(name: str, extras: str = "", python: str | Path = sys.executable) -> Path:
    """Returns the folder of its programs. It is installed again whenever pyproject.toml changes."""
    if sys.version_info < (3, 11):  # noqa: UP036 (this runs before anything checks requires-python)
        sys.exit(f"Ghostline needs Python 3.11 or newer, and this is {sys.version.split()[0]}.")
    folder = REPO / name
    programs, stamp = folder / ("Scripts" if os.name == "nt" else "bin"), folder / "installed"
    wanted = hashlib.sha256((REPO / "pyproject.toml").read_bytes() + os.fsencode(REPO)).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return programs
    print(f"Installing into {folder}. This takes a minute, once.", flush=True)
    if subprocess.run([python, "-m", "venv", folder], check=False).returncode:
        sys.exit("Python could not make a virtual environment. On Debian and Ubuntu, install python3-venv.")
    install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--editable", f".{extras}"]
    if subprocess.run([programs / "python", *install], cwd=REPO, check=False).returncode:
        sys.exit("pip could not install Ghostline. Its output, above, says why.")
    stamp.write_text(wanted)
    return programs
