"""The log file."""

import functools
import logging
from logging.handlers import RotatingFileHandler
from pathlib import Path

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.locations import make_private, state_folder
from ghostline_lsp.permissions.secrets.redaction import redact
from ghostline_lsp.settings import Settings

MAX_LOG_BYTES = 2_000_000


def log_path(settings: Settings) -> Path:
    return (
        Path(settings.log_folder).expanduser() if settings.log_folder else state_folder()
    ) / "ghostline.log"


def log_to_file(settings: Settings) -> None:
    _install(log_path(settings), settings.log_level)


class _Redacting(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))


@functools.lru_cache(maxsize=1)
def _install(path: Path, level: str) -> None:
    try:
        make_private(path.parent)
        handler = RotatingFileHandler(path, "a", MAX_LOG_BYTES, 1, "utf-8", errors="replace")
    except OSError as error:
        raise GhostlineError(f"Cannot write the log {path}: {error.strerror}. Change logFolder.") from error
    handler.setFormatter(_Redacting("%(asctime)s %(process)d %(levelname)s %(name)s: %(message)s"))
    root = logging.getLogger()
    for old in [each for each in root.handlers if isinstance(each.formatter, _Redacting)]:
        root.removeHandler(old)
        old.close()
    root.addHandler(handler)
    logging.raiseExceptions = False  # a full disk must not put tracebacks on stderr
    # Libraries stay at their default level: below it they log whole requests.
    logging.getLogger("ghostline_lsp").setLevel(level.upper())
    logging.getLogger(__name__).info("Logging at level %s", level)
