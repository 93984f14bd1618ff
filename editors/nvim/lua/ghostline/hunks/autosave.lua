--- Tells the server whether Neovim saves by itself, which would put pending hunks on the disk.
local M = {}

local PLUGINS = { "auto-save", "autosave", "sos" }
local EVENTS =
  { "InsertLeave", "TextChanged", "TextChangedI", "CursorHold", "CursorHoldI", "FocusLost", "BufLeave" }
local WRITES = vim.regex([[\v(^|[ :|])(w%[rite]|wa%[ll]|up%[date])!?\s*($|\|)]])

local told = setmetatable({}, { __mode = "k" }) ---@type table<vim.lsp.Client, boolean>

local function is_enabled()
  return vim.o.autowriteall
    or vim.g.auto_save == 1
    or vim.iter(PLUGINS):any(function(name)
      return package.loaded[name] ~= nil
    end)
    or vim.iter(vim.api.nvim_get_autocmds({ event = EVENTS })):any(function(autocmd)
      return WRITES:match_str(autocmd.command or "") ~= nil
    end)
end

function M.report(client)
  local enabled = is_enabled()
  if told[client] ~= enabled then
    told[client] = enabled
    client:notify("ghostline/autosave", { enabled = enabled })
  end
end

return M
