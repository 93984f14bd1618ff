"""OAuth logins. The SDK runs the flow, and stores and refreshes the tokens."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from mcp.client.oauth import (
    AuthorizationRequiredError,
    Challenge,
    FileOAuthStore,
    OAuthApp,
    OAuthError,
    PreRegistrationRequiredError,
    RegisteredClient,
    ServerSettings,
    UserAuth,
    authorize_in_browser,
)

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.locations import data_folder
from ghostline_lsp.settings.tools import McpServer
from ghostline_lsp.wording import one_line

LOGIN_SECONDS = 300


async def authorizer(server: McpServer) -> UserAuth:
    """Sends the stored token, if there is one. It never starts a login: only the user does."""
    given, settings = server.oauth, ServerSettings(scopes=server.oauth.scopes or None)
    if given.callback_port:  # the address that other agents' users have registered
        callback = f"http://localhost:{given.callback_port}/callback"
        settings = replace(settings, redirect_uri=callback, allow_fixed_redirect_uri=True)
    if given.client_id:
        issuer = given.issuer or (await _auth(server, settings).discover()).authorization_server.issuer
        if given.client_secret and not given.issuer:  # else the server could name anyone to receive it
            raise GhostlineError(
                f'its client secret would go to {issuer}; if so, add oauth.issuer = "{issuer}"'
            )
        secret = given.client_secret or None
        client = RegisteredClient(issuer=issuer, client_id=given.client_id, client_secret=secret)
        settings = replace(settings, client=client)
    return _auth(server, settings)


async def log_in(server: McpServer, refusal: object, open_url: Callable[[str], Awaitable[object]]) -> None:
    """`refusal` is the error with which the server last asked for a login. It names the scopes."""
    challenge: Challenge | None = (
        refusal.challenge if isinstance(refusal, AuthorizationRequiredError) else None
    )
    try:
        await authorize_in_browser(
            await authorizer(server), challenge, open_url=open_url, timeout=LOGIN_SECONDS
        )
    except PreRegistrationRequiredError as error:
        raise GhostlineError(
            f"{error.issuer} takes only clients that are registered with it. "
            "Set oauth.clientId and oauth.callbackPort for this server, or put a token in its headers"
        ) from error
    except OAuthError as error:
        raise GhostlineError(one_line(f"{error} {error.description or ''}", 400).rstrip(".")) from error


async def log_out(server: McpServer) -> None:
    try:
        await _auth(server, ServerSettings()).delete_tokens()
    except OAuthError as error:
        raise GhostlineError(str(error)) from error


def _auth(server: McpServer, settings: ServerSettings) -> UserAuth:
    # The sandbox hides this folder from commands.
    store = FileOAuthStore(data_folder() / "mcp", encryption_key=None)
    app = OAuthApp("Ghostline", store=store, server_settings={server.url: settings})
    return app.auth(server.url, user_id="local")
