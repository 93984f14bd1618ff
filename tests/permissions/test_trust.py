import pytest

from ghostline_lsp.permissions.trust import tighten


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
