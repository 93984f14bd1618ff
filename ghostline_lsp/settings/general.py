"""Logs and telemetry."""

from typing import Literal

from ghostline_lsp.settings.base import Section


class GeneralSettings(Section):
    log_folder: str | None = None
    """Where `ghostline.log` is written. By default, the user's state folder."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """The least severe messages that are logged."""
    telemetry: Literal["off", "on", "content"] = "off"
    """Export OpenTelemetry spans and metrics (needs the `otel` extra). `content` adds prompts and replies."""
