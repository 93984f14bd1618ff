"""What the user has allowed for good: rules from prompts, and a project's files."""

from dataclasses import dataclass
from pathlib import Path

from ghostline_lsp.store.database import Database


@dataclass(frozen=True)
class Grant:
    """An allow rule that came from an answer."""

    rule: str
    extras: frozenset[str] = frozenset()
    """What its commands get besides, such as the network."""

    def __str__(self) -> str:
        return f"{self.rule} with {', '.join(sorted(self.extras))}" if self.extras else self.rule


async def load_grants(database: Database, workspace: Path) -> list[Grant]:
    rows = await database.rows("SELECT rule, extras FROM grants WHERE workspace = ?", str(workspace))
    return [Grant(rule, frozenset(extras.split())) for rule, extras in rows]


async def add_grant(database: Database, workspace: Path, grant: Grant) -> None:
    await database.execute("INSERT OR IGNORE INTO grants VALUES (?, ?, ?)", *_row(workspace, grant))


async def remove_grant(database: Database, workspace: Path, grant: Grant) -> None:
    await database.execute(
        "DELETE FROM grants WHERE (workspace, rule, extras) = (?, ?, ?)", *_row(workspace, grant)
    )


async def trusted_digest(database: Database, folder: Path, name: str) -> str | None:
    rows = await database.rows("SELECT digest FROM trust WHERE folder = ? AND name = ?", str(folder), name)
    return str(rows[0]["digest"]) if rows else None


async def trust_digest(database: Database, folder: Path, name: str, digest: str) -> None:
    await database.execute("INSERT OR REPLACE INTO trust VALUES (?, ?, ?)", str(folder), name, digest)


def _row(workspace: Path, grant: Grant) -> tuple[str, str, str]:
    return str(workspace), grant.rule, " ".join(sorted(grant.extras))
