--- The server's state, for status lines.
local M = {}

local ITEM = "%{v:lua.require'ghostline.status'.item()}  "
local OTHER_COLUMNS = 42
local BUILT_IN = "%<%f %h%w%m%r %=%-14.(%l,%c%V%) %P"

--- The last `ghostline/status`.
---@type { text: string, model?: string, mode: string, approval: string, approvalText: string, running: integer, pending: integer, hunks: integer, jobs: integer }?
M.current = nil

function M.on_status(status)
  M.current = status
  require("ghostline.hunks").on_status(status)
  require("ghostline.suggestions").on_status(status)
  vim.api.nvim_exec_autocmds("User", { pattern = "GhostlineStatus", modeline = false })
  vim.cmd("redrawstatus!")
end

function M.text()
  return M.current and M.current.text or ""
end

--- In a narrow window the file's name matters more than the settings.
function M.item()
  local status = M.current
  if not status then
    return ""
  elseif
    vim.fn.winwidth(0) >= vim.fn.strdisplaywidth(status.text .. vim.fn.expand("%:.")) + OTHER_COLUMNS
  then
    return "Ghostline: " .. status.text
  end
  return status.pending > 0 and "Ghostline: waiting for you"
    or (status.hunks or 0) > 0 and ("Ghostline: %d to review"):format(status.hunks)
    or status.running > 0 and "Ghostline: working"
    or (status.jobs or 0) > 0 and ("Ghostline: %d job%s"):format(status.jobs, status.jobs > 1 and "s" or "")
    or status.completion == "on" and "Ghostline: completion"
    or ""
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
