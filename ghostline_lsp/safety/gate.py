"""The one check that every tool call passes."""

from pathlib import Path

from ghostline_lsp.errors import Rejected
from ghostline_lsp.lifetime import Lifetime
from ghostline_lsp.messages import Mode
from ghostline_lsp.safety.intent import Effect, Intent, Permit
from ghostline_lsp.safety.questions import TimedUser, visible
from ghostline_lsp.safety.secrets import is_secret
from ghostline_lsp.settings import Settings
from ghostline_lsp.store.database import Database
from ghostline_lsp.user import ALLOW, APPLY, REJECT, Question, User
from ghostline_lsp.workspace.workspace import Workspace


class Gate:
    def __init__(
        self,
        settings: Settings,
        workspace: Workspace,
        user: User,
        database: Database,
        session: Lifetime,
        session_id: str,
        run_id: str,
    ) -> None:
        self._workspace = workspace
        self.user = TimedUser(user, settings)
        self.configure(settings)

    def configure(self, settings: Settings) -> None:
        self._settings = self.user.settings = settings

    def may_read(self, path: Path) -> bool:
        return not is_secret(path)

    async def check(self, tool: str, effect: Effect, intent: Intent, mode: Mode) -> Permit:
        paths = {path: self._workspace.resolve(path) for path in intent.paths}
        approval = self._settings.approval
        if mode in ("ask", "plan") and effect in ("edit", "execute"):
            raise Rejected(f"Mode {mode} changes nothing.")
        if not all(map(self.may_read, paths.values())):
            raise Rejected("That file holds secrets.")
        outside = [str(path) for path in paths.values() if not self._workspace.contains(path)]
        if not outside and not intent.always_ask:
            if approval == "auto" or (effect == "read" and approval == "write"):
                return Permit(paths, reason=f"approval is {approval}")
            if intent.previews:
                return Permit(paths, review=True, reason="review")
        title = visible(" ".join([intent.title, *outside]))
        choices = (REJECT, APPLY if effect == "edit" else ALLOW)
        if not (await self.user.ask(Question(title, choices, intent.detail))).approved:
            raise Rejected("The user rejected this call.")
        return Permit(paths, reason="the user")
