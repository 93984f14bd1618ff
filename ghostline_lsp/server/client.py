"""What the connected editor says about itself."""

from dataclasses import dataclass, field

from lsprotocol import types

from ghostline_lsp.server.quirks import QUIRKS, Quirks


@dataclass(frozen=True)
class Client:
    name: str = ""
    capabilities: types.ClientCapabilities = field(default_factory=types.ClientCapabilities)

    def handles(self, feature: str) -> bool:
        """Whether a plugin announced this under `capabilities.experimental.ghostline`."""
        experimental = self.capabilities.experimental
        announced = experimental.get("ghostline") if isinstance(experimental, dict) else None
        return isinstance(announced, dict) and announced.get(feature) is True

    @property
    def has_chat(self) -> bool:
        """Whether a plugin draws the transcript and the status line."""
        return self.handles("items") or self.handles("events")

    @property
    def quirks(self) -> Quirks:
        return QUIRKS.get(self.name) or Quirks()
