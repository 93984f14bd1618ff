"""Neovim, with the plugin and without."""

from tests.editors.clients.base import Client, Door, quoted
from tests.support.examples import example
from tests.support.neovim import lua
from tests.support.terminal_editors import Neovim

DOOR = """
local unread = ""
vim.fn.sockconnect("pipe", %s, { on_data = function(channel, data)
  unread = unread .. table.concat(data, "\\n")
  if unread:sub(-1) == "\\n" then
    local code = vim.json.decode(unread)
    unread = ""
    local ok, value = pcall(function() return assert(loadstring(code))() end)
    vim.fn.chansend(channel, vim.json.encode({ [ok and "value" or "error"] = value or false }) .. "\\n")
  end
end })
"""


class StockNeovim(Client):
    checks_versions = False

    def configuration(self):
        given = example("any-editor.md", "lua", "vim.lsp")
        return given.replace('{ "ghostline-lsp" }', lua(self.relay.command))

    def launch(self, stack):
        self.lua = Door(self.scratch / "door", stack)
        init = f"{self.configuration()}\n{DOOR % self.lua.address}"
        self.editor = stack.enter_context(Neovim(init, self.project, self.first_file))

    def _in_buffer(self, path, code):
        return self.lua(f"""
            for _, buf in ipairs(vim.api.nvim_list_bufs()) do
              if vim.api.nvim_buf_is_loaded(buf) and vim.api.nvim_buf_get_name(buf) == {quoted(path)} then
                {code}
              end
            end""")

    def text(self, path):
        text = self._in_buffer(
            path,
            f"""local adds_newline = {lua(not self.exact)}
            local empty = vim.api.nvim_buf_call(buf, vim.fn.wordcount).bytes == 0
            local ending = (adds_newline or vim.bo[buf].endofline) and not empty and "\\n" or ""
            return table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, true), "\\n") .. ending""",
        )
        return None if text is False else text

    def show(self, path):
        self.lua(f"vim.cmd('silent buffer ' .. vim.fn.bufadd({quoted(path)}))")

    def send_keys(self, line, word, at_end):
        keys = f"A{word}" if at_end else f"0i{word}<CR>"
        self.lua(f"vim.api.nvim_input('{line + 1}G{keys}<Esc>')")

    def write(self, path):
        return self._in_buffer(
            path,
            f"""vim.bo[buf].fixendofline = {lua(not self.exact)}
            return vim.bo[buf].modified and vim.api.nvim_buf_call(buf, function()
              vim.cmd("silent write!")
              return true
            end)""",
        )

    def discard(self, path):
        self.show(self.first_file)
        self._in_buffer(path, "vim.api.nvim_buf_delete(buf, { force = true })")


class PluginNeovim(StockNeovim):
    has_plugin = checks_versions = True

    def configuration(self):
        return f"""vim.opt.runtimepath:prepend({quoted(self.plugins / "editors" / "nvim")})
            require("ghostline").setup({{ cmd = {lua(self.relay.command)} }})"""
