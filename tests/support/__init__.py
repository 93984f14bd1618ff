"""What the tests share. Only the model's words are scripted; every other part is real."""

from tests.support.machine import REPO, SERVER, SHARED, eventually, needs, until
from tests.support.model import Reply, ScriptedModel, call, calls, fails, says

__all__ = [
    "REPO",
    "SERVER",
    "SHARED",
    "Reply",
    "ScriptedModel",
    "call",
    "calls",
    "eventually",
    "fails",
    "needs",
    "says",
    "until",
]
