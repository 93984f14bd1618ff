"""What the connected editor says about itself."""

from dataclasses import dataclass, field

from lsprotocol import types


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
    def opens_in_background(self) -> bool:
        """Helix focuses whatever it is shown, and the user's next keys would run there as commands."""
        return self.name != "helix"

    @property
    def shows_progress(self) -> bool:
        """Unless told otherwise, Helix draws only a spinner, and Eglot only a percentage."""
        return self.name not in ("helix", "Eglot")
