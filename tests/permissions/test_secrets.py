import pytest

from ghostline_lsp.permissions.secrets.files import scrub


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        ("DB_PASSWORD=hunter22 make", "DB_PASSWORD=[redacted] make"),
        ("curl -H 'Authorization: Bearer abcdef' x", "curl -H 'Authorization: Bearer [redacted]' x"),
        ('{"api_key": "abcdef"}', '{"api_key": "[redacted]"}'),
        ("psql postgres://me:hunter22@db/x", "psql postgres://me:[redacted]@db/x"),
        ("use sk-" + "a" * 20, "use [redacted]"),
        ("pytest tests/test_token.py -k task-runner", "pytest tests/test_token.py -k task-runner"),
    ],
)
def test_what_looks_like_a_secret_is_scrubbed(text, clean):
    assert scrub(text) == clean
