"""Which files hold secrets, and which text looks like one."""

import fnmatch
import os
import re
from pathlib import Path

from ghostline_lsp.locations import config_folder, data_folder, state_folder
from ghostline_lsp.permissions.secrets.redaction import redact

SECRET_NAMES = (
    *(".env", ".env.*", "*.env", ".envrc", ".dev.vars"),
    *("*.pem", "*.key", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore", "*.kdbx"),
    *("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "id_ecdsa_sk", "id_ed25519_sk"),
    *(".netrc", "_netrc", ".pgpass", ".pypirc", ".git-credentials", ".htpasswd", ".vault-token"),
    *("credentials.json", "credentials.toml", "client_secret*.json", "service-account*.json"),
    *("secrets.json", "secrets.toml", "secrets.yaml", "secrets.yml", "*.tfstate", "*.tfstate.backup"),
)
SECRET_FOLDERS = frozenset({".ssh", ".aws", ".azure", ".gnupg", ".kube", ".password-store"})
HARMLESS_NAMES = ("*example*", "*sample*", "*template*", "*.dist", "cacert.pem", "ca-bundle.pem")
HOME_CREDENTIALS = (
    *SECRET_FOLDERS,
    *(".netrc", ".npmrc", ".pgpass", ".pypirc", ".git-credentials", ".vault-token", ".env", ".docker"),
    *(".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials", ".terraform.d"),
    *(".config/gcloud", ".config/gh", ".config/glab-cli", ".config/op", ".config/git/credentials"),
    *(".config/github-copilot", ".claude", ".claude.json", ".codex", ".cache/huggingface/token"),
    *(".local/share/keyrings", "Library/Keychains", ".bash_history", ".zsh_history"),
    *(".mozilla", ".config/google-chrome", ".config/chromium"),
)
REDACTED = "[redacted]"
SECRET_VARIABLE = re.compile(
    r"(?:^|[_-])(?:api_?key|(?<=[_-])key|token|secret|password|passwd|credentials?|authorization)(?:$|[_-])",
    re.IGNORECASE,
)

_SECRET_NAME = re.compile("|".join(map(fnmatch.translate, SECRET_NAMES)), re.IGNORECASE)
_HARMLESS_NAME = re.compile("|".join(map(fnmatch.translate, HARMLESS_NAMES)), re.IGNORECASE)
_SECRET_TEXT = re.compile(
    r"""
      -----BEGIN[A-Z ]{0,20}PRIVATE\ KEY-----[^-]*
    | \b(?:sk-|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|hf_|npm_|AKIA|AIza)[\w-]{16,}
    | (?P<label>
          (?i:(?:apikey|[_-]key|token|secret|password|passwd)["']?\ ?[=:]\ ?["']?)
        | (?i:--(?:password|token)\ |\bbearer\ |authorization:\ basic\ )
      )[^\s"'&]{4,}
    | (?P<login>://[^\s:/@]{1,100}:)[^\s/@]{1,200}(?=@)
    """,
    re.VERBOSE,
)


def is_secret_name(name: str) -> bool:
    return name in SECRET_FOLDERS or bool(_SECRET_NAME.match(name) and not _HARMLESS_NAME.match(name))


def is_secret(path: Path) -> bool:
    return is_secret_name(path.name) or not SECRET_FOLDERS.isdisjoint(path.parts)


def credential_paths() -> list[Path]:
    """The usual places for keys that exist here, Ghostline's own settings and sessions included."""
    home, own = Path.home(), (config_folder(), data_folder(), state_folder())
    places = [*(f"{home}/{name}" for name in HOME_CREDENTIALS), *map(str, own)]
    return [Path(place) for place in places if os.access(place, os.F_OK)]


def scrub(text: str) -> str:
    """`text` without the keys that Ghostline knows, or anything shaped like a key or a password."""
    return _SECRET_TEXT.sub(lambda found: (found["label"] or found["login"] or "") + REDACTED, redact(text))
