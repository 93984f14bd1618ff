"""How to add an optional extra to this very installation, whichever tool made it."""

import shlex
import sys
from pathlib import Path

DISTRIBUTION = "ghostline-lsp"


def install_advice(extra: str) -> str:
    """A sentence with the command. It names the extra's packages, so it needs no checkout or wheel."""
    return f"Install it with `{shlex.join([*_installer(), *_packages(extra)])}`, and restart Ghostline."


def _installer() -> list[str]:
    environment = Path(sys.prefix)
    if (environment / "pipx_metadata.json").exists():
        return ["pipx", "inject", environment.name]
    marker = environment / "pyvenv.cfg"
    if marker.exists() and "\nuv = " in marker.read_text("utf-8", "replace"):  # uv installs no pip
        return ["uv", "pip", "install", "--python", sys.executable]
    return [sys.executable, "-m", "pip", "install"]


def _packages(extra: str) -> list[str]:
    from importlib.metadata import requires

    requirements = (line.partition(";") for line in requires(DISTRIBUTION) or ())
    return [name.strip() for name, _, marker in requirements if f"extra == '{extra}'" in marker]
