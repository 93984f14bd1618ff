"""Looking after MCP servers."""

from ghostline_lsp.commands.base import Slash, Typed
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.extensions.mcp.browser import open_page
from ghostline_lsp.extensions.mcp.prompts import prompt_descriptions
from ghostline_lsp.extensions.mcp.server import Server
from ghostline_lsp.permissions.questions import visible

USAGE = "Use /mcp to see the servers, /mcp restart, /mcp login NAME or /mcp logout NAME."


async def _mcp(typed: Typed) -> None:
    project, pool = typed.project, typed.project.extensions.mcp
    action, _, name = typed.argument.partition(" ")
    if action not in ("", "restart", "login", "logout"):
        raise GhostlineError(USAGE)
    if action == "restart":
        await pool.stop_all()
    await project.reload()
    found = await project.extensions.find_tools(project)
    if action in ("login", "logout") and (server := await _choose(typed, name.strip())):
        await (_log_in(typed, server) if action == "login" else server.log_out())
        await pool.stop(server.name)
        found = await project.extensions.find_tools(project)
    lines = [server.summary for server in pool.servers.values()]
    lines += [f"/{command}: {words}" for command, words in prompt_descriptions(pool).items()]
    typed.say(visible("\n".join(lines), keep="\n") or "No MCP server is set up. The setting is mcpServers.")
    if about_files := [problem for problem in found.problems if "mcp.json" in problem]:
        typed.say("\n".join(about_files), "warning")


async def _choose(typed: Typed, name: str) -> Server | None:
    servers = {
        each.name: each for each in typed.project.extensions.mcp.servers.values() if each.config.can_log_in
    }
    if not servers or (name and name not in servers):
        raise GhostlineError(
            "A login is for a server with a url and no Authorization header. "
            f"Those are: {visible(', '.join(servers)) or 'none'}."
        )
    if name or len(servers) == 1:
        return servers[name or next(iter(servers))]
    return await typed.choose(
        "Which MCP server?", [(visible(each.summary), each) for each in servers.values()]
    )


async def _log_in(typed: Typed, server: Server) -> None:
    async def show(url: str) -> None:
        typed.say(f"Log in to {visible(server.name)} in your browser. If none opens, go to {url}")
        await open_page(url, typed.project.settings)

    await server.log_in(show)


SLASHES = (
    Slash("mcp", "Show the MCP servers and their prompts; also `restart`, `login` and `logout`", _mcp),
)
