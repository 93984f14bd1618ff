"""Build caches of a project's own, so that a command cannot poison those that the user's builds trust."""

import os
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path

from ghostline_lsp.locations import cache_folder, make_private
from ghostline_lsp.permissions.secrets.files import HARMLESS_NAMES, SECRET_NAMES
from ghostline_lsp.search.git import with_settings

CACHES = {
    "XDG_CACHE_HOME": "xdg",
    "npm_config_cache": "npm",
    "YARN_CACHE_FOLDER": "yarn",
    "BUN_INSTALL_CACHE_DIR": "bun",
    "PIP_CACHE_DIR": "pip",
    "UV_CACHE_DIR": "uv",
    "GOCACHE": "go-build",
    "CCACHE_DIR": "ccache",
}
PACKAGE_STORES = {"CARGO_HOME": "cargo/registry", "GOPATH": "go/pkg", "GRADLE_USER_HOME": "gradle/caches"}
"""Offline builds read the user's store, until a command with the network has begun to fill a private one."""
INSTALLED_IN_CACHE = ("ms-playwright", "Cypress", "puppeteer", "huggingface", "node", "pypoetry/virtualenvs")
"""Not caches at all. Links to them keep them readable."""


def private_caches(root: Path) -> Path:
    """Blocking."""
    folder = make_private(cache_folder() / "sandbox").resolve() / sha256(os.fsencode(root)).hexdigest()[:16]
    try:
        folder.mkdir()
    except FileExistsError:
        return folder  # Commands have written here, so nothing in it can be trusted any more.
    usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    links = {f"xdg/{name}": usual / name for name in INSTALLED_IN_CACHE}
    links["cargo/config.toml"] = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo") / "config.toml"
    for name, target in links.items():
        if target.exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).symlink_to(target)
    # A tracked secret is masked, so that `git diff` would show all of it as removed.
    attributes = [f"{name} -diff" for name in SECRET_NAMES] + [f"{name} !diff" for name in HARMLESS_NAMES]
    (folder / "gitattributes").write_text("\n".join(attributes) + "\n")
    return folder


def with_private_caches(folder: Path, environment: Mapping[str, str], *, network: bool) -> dict[str, str]:
    variables = {variable: f"{folder}/{name}" for variable, name in CACHES.items()}
    for variable, filled in PACKAGE_STORES.items():
        if network or (folder / filled).exists():
            variables[variable] = str((folder / filled).parent)
    return with_settings({**environment, **variables}, {"core.attributesFile": str(folder / "gitattributes")})
