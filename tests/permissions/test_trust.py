import pytest

from ghostline_lsp.permissions.trust import ask_trust, is_trusted, tighten
from ghostline_lsp.store.database import Database
from ghostline_lsp.user import Answer
from tests.support.bench import ScriptedUser


async def test_trust_is_for_one_content_in_one_folder(project):
    database, user = Database(), ScriptedUser()
    assert await ask_trust(database, user, project, "config.toml", b"a = 1\r\n", "It can start programs.")
    assert user.questions[0].detail == "a = 1\n"
    assert await is_trusted(database, project, "config.toml", b"a = 1\r\n")
    assert not await is_trusted(database, project.parent, "config.toml", b"a = 1\r\n")
    user.answer = lambda question: Answer("Reject")
    assert not await ask_trust(database, user, project, "config.toml", b"a = 2\n", "")
    assert "has changed" in user.questions[1].title
    assert not await is_trusted(database, project, "config.toml", b"a = 2\n")
    await database.aclose()


@pytest.mark.parametrize(
    "project",
    [
        *({"approval": "auto"}, {"sandbox": "off"}, {"sandboxNetwork": True}, {"sandboxWritable": ["/"]}),
        *({"commandWrapper": ["x"]}, {"commandTimeout": 61}, {"approvalTimeoutAnswer": "allow"}),
        *({"baseUrl": "http://x.test"}, {"mcpServers": {}}, {"rules": "x"}, {"approval": ["all"]}),
    ],
)
def test_an_untrusted_project_cannot_loosen(project):
    assert tighten({}, project) == ({}, list(project))


def test_an_untrusted_project_can_tighten_and_keeps_the_users_rules():
    current = {"approval": "auto", "rules": {"allow": ["a"], "deny": ["b"]}}
    stricter = {"approval": "write", "sandbox": "required", "maxRounds": 9}
    applied, held = tighten(current, stricter | {"rules": {"allow": ["c"], "deny": ["d"]}})
    assert applied == stricter | {"rules": {"allow": ["a"], "deny": ["b", "d"]}}
    assert held == ["rules.allow"]
