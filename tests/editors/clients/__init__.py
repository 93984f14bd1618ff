"""Six real clients behind one interface, and random edits to put them through."""

from tests.editors.clients.emacs import PluginEmacs, StockEglot
from tests.editors.clients.helix import Helix
from tests.editors.clients.neovim import PluginNeovim, StockNeovim
from tests.editors.clients.vscode import VSCode

CLIENTS = {
    "neovim": PluginNeovim,
    "emacs": PluginEmacs,
    "vscode": VSCode,
    "stock-neovim": StockNeovim,
    "eglot": StockEglot,
    "helix": Helix,
}
