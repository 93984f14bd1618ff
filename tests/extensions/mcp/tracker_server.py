"""An issue tracker made with the SDK: 200 tools, a form, and a login. It serves the socket that it is given.

/mcp wants an OAuth login, and /sse is the older transport, with none.
"""

import secrets
import socket
import sys
import time
from typing import Annotated, Literal

import uvicorn
from mcp.server.auth.provider import AccessToken, AuthorizationCode, RefreshToken, construct_redirect_uri
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from pydantic import BaseModel, Field
from starlette.responses import Response

THINGS = ["issue", "label", "milestone", "board", "sprint", "comment", "team", "user", "report", "webhook"]
VERBS = ["create", "delete", "list", "get", "update", "archive", "restore", "copy", "move", "watch"]


class Logins:
    """Lets everyone in."""

    def __init__(self):
        self.codes, self.access, self.refresh = {}, {}, {}
        self.clients = {
            "known": OAuthClientInformationFull(
                client_id="known",
                client_secret="hush",
                token_endpoint_auth_method="client_secret_post",
                redirect_uris=[f"http://localhost:{sys.argv[2]}/callback"],
            )
        }

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client_info):
        self.clients[client_info.client_id] = client_info

    async def authorize(self, client, params):
        code = secrets.token_hex()
        given = params.model_dump(exclude={"state", "scopes"})
        self.codes[code] = AuthorizationCode(
            code=code, scopes=[], expires_at=time.time() + 300, client_id=client.client_id, **given
        )
        return construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(self, client, authorization_code):
        return self.codes.pop(authorization_code, None)

    async def exchange_authorization_code(self, client, grant, scopes=()):
        access, refresh = secrets.token_hex(), secrets.token_hex()
        owner = {"client_id": client.client_id, "scopes": [], "resource": grant.resource}
        self.access[access] = AccessToken(token=access, **owner)
        self.refresh[refresh] = RefreshToken(token=refresh, **owner)
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=3600)

    exchange_refresh_token = exchange_authorization_code

    async def load_refresh_token(self, client, refresh_token):
        return self.refresh.get(refresh_token)

    async def load_access_token(self, token):
        return self.access.get(token)

    async def revoke_token(self, token):
        self.access.clear()
        self.refresh.clear()


class Report(BaseModel):
    title: str
    severity: Literal["low", "high"]
    hours: int = Field(1, ge=1, le=8)


def ask_for_report() -> Elicit[Report]:
    return Elicit("Describe the fault.", Report)


def make(**options):
    server = MCPServer("tracker", instructions="Search before you create.", log_level="CRITICAL", **options)

    def add(verb, thing):
        def act(key: Annotated[str, Field(description=f"The key of the {thing}, such as ABC-1.")]) -> str:
            return f"did {verb} {key}"

        server.add_tool(act, name=f"{verb}_{thing}", description=f"{verb.title()} one {thing} of a project.")

    for verb in VERBS:
        for thing in THINGS:
            add(verb, thing)
            add(verb, f"{thing}_draft")

    @server.tool()
    async def report(context: Context) -> str:
        answer = await context.elicit("Describe the fault.", Report)
        return answer.data.model_dump_json() if answer.action == "accept" else answer.action

    @server.tool()
    def report_anew(form: Annotated[Report, Resolve(ask_for_report)]) -> str:
        """Asks in the way of the 2026 protocol."""
        return form.title

    return server


if __name__ == "__main__":
    listener = socket.socket(fileno=int(sys.argv[1]))
    origin, logins = f"http://127.0.0.1:{listener.getsockname()[1]}", Logins()
    auth = AuthSettings(
        issuer_url=origin,
        resource_server_url=f"{origin}/mcp",
        validate_token_resource=True,
        client_registration_options=ClientRegistrationOptions(enabled=True),
        revocation_options=RevocationOptions(enabled=True),
    )
    locked, old = make(auth=auth, auth_server_provider=logins).streamable_http_app(), make().sse_app()

    async def route(scope, receive, send):
        path = scope.get("path", "")
        if path in ("/forget/access", "/forget/refresh"):
            getattr(logins, path.removeprefix("/forget/")).clear()
            return await Response()(scope, receive, send)
        return await (old if path.startswith(("/sse", "/messages")) else locked)(scope, receive, send)

    uvicorn.Server(uvicorn.Config(route, log_level="critical")).run([listener])
