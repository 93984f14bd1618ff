--- The server's state, for status lines.
local M = {}

local ITEM = "%{v:lua.require'ghostline'.status()}  "
local BUILT_IN = "%<%f %h%w%m%r %=%-14.(%l,%c%V%) %P"

--- The last `ghostline/status`.
---@type { text: string, model?: string, mode: string, approval: string, running: integer, pending: integer }?
M.current = nil

function M.on_status(status)
  M.current = status
  vim.api.nvim_exec_autocmds("User", { pattern = "GhostlineStatus", modeline = false })
  vim.cmd("redrawstatus!")
end

function M.text()
  return M.current and M.current.text or ""
end

--- Join Neovim's default status line. One that the user has set is left alone.
function M.install()
  local option = vim.api.nvim_get_option_info2("statusline", { scope = "global" })
  if vim.go.statusline == option.default then
    local line = option.default == "" and BUILT_IN or option.default
    local _, split = line:find("%=", 1, true)
    vim.go.statusline = line:sub(1, split) .. ITEM .. line:sub(split + 1)
  end
end

return M
