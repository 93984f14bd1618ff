"""The tools that a sub-agent's file gives it or keeps from it."""

from dataclasses import dataclass
from fnmatch import fnmatchcase

from ghostline_lsp.permissions.rules import Rule, restrictions


@dataclass(frozen=True)
class ToolList:
    """Each entry is written as a rule is, with our names or Claude Code's. It never grants."""

    only: tuple[str, ...] = ("*",)
    never: tuple[str, ...] = ()

    @property
    def allowed(self) -> list[Rule]:
        return [rule for text in self.only for rule in restrictions(text)]

    @property
    def denied(self) -> list[Rule]:
        return [rule for text in self.never for rule in restrictions(text)]

    def offers(self, tool: str) -> bool:
        """Whether any call of the tool could pass. The gate judges each call."""
        return any(fnmatchcase(tool, rule.tool) for rule in self.allowed) and not any(
            fnmatchcase(tool, rule.tool) and not rule.pattern for rule in self.denied
        )

    def __str__(self) -> str:
        return (", ".join(self.only) or "none") + (f", but not {', '.join(self.never)}" if self.never else "")
