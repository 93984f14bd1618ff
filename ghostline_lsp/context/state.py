"""Working state that belongs to one conversation, and goes away with it."""

from weakref import WeakKeyDictionary

from ghostline_lsp.context.history import History
from ghostline_lsp.lifetime import Lifetime
from ghostline_lsp.tools.scope import Scope


class _States(WeakKeyDictionary[History, Lifetime]):
    pass


def state_of(scope: Scope, history: History) -> Lifetime:
    """For plain data only: it is never closed."""
    states = scope.session.keep(_States)
    return states.get(history) or states.setdefault(history, Lifetime())
