"""The API keys that the set-up has stored. Each belongs to one address, and is sent to no other.

A key goes to the system's keyring where there is one, and otherwise to a file that only its owner can read.
Every call blocks.
"""

import json
import os
import tempfile
from pathlib import Path

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.extras import install_advice
from ghostline_lsp.locations import data_folder, make_private
from ghostline_lsp.permissions.secrets.redaction import remember_key

KEYRING_SERVICE = "ghostline"


def keys_file() -> Path:
    """Not in the config folder, which people keep in public repositories."""
    return data_folder() / "credentials.json"


def has_stored_key(address: str) -> bool:
    return address in _read()


def stored_key(address: str) -> str | None:
    keys = _read()
    return (keys[address] or from_keyring(address)) if address in keys else None


def store_key(address: str, key: str) -> str:
    """Returns where it went."""
    keys = _read()
    keys[address] = None if _put_in_keyring(address, key) else key
    try:
        descriptor, draft = tempfile.mkstemp(dir=make_private(data_folder()))  # with mode 600
        with os.fdopen(descriptor, "w") as file:
            json.dump(keys, file, indent=2)
        Path(draft).replace(keys_file())
    except OSError as error:
        raise GhostlineError(f"Cannot write {keys_file()}: {error.strerror}.") from error
    return f"{keys_file()}, which only you can read" if keys[address] else "the system's keyring"


def from_keyring(entry: str) -> str:
    try:
        import keyring.errors
    except ImportError:
        raise GhostlineError(f"The keyring needs an extra. {install_advice('keyring')}") from None
    try:
        return keyring.get_password(KEYRING_SERVICE, entry) or ""
    except keyring.errors.KeyringError as error:
        raise GhostlineError(
            "The keyring is locked or missing. Unlock it, or use `apiKeyCommand`."
        ) from error


def _put_in_keyring(entry: str, key: str) -> bool:
    try:
        import keyring.errors
    except ImportError:
        return False
    try:
        keyring.set_password(KEYRING_SERVICE, entry, key)
        return keyring.get_password(KEYRING_SERVICE, entry) == key  # A disabled one takes it in silence.
    except keyring.errors.KeyringError:
        return False


def _read() -> dict[str, str | None]:
    """Addresses mapped to their keys, or to None for a key that is in the keyring."""
    try:
        keys: dict[str, str | None] = json.loads(keys_file().read_bytes())
        for key in keys.values():
            remember_key(key or "")
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, AttributeError):
        raise GhostlineError(f"Cannot read {keys_file()}. Delete it, and run /setup again.") from None
    return keys
