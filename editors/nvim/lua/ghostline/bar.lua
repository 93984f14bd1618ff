--- Builds 'winbar' and 'statusline' values in which text stays text.
local M = {}

function M.text(text, group)
  return ("%%#%s#%s%%*"):format(group, (text:gsub("%c", " "):gsub("%%", "%%%%")))
end

---@param keys [string, string][] Each key, and what it does.
function M.keys(keys)
  local hints = vim.tbl_map(function(key)
    return M.text(key[1], "GhostlineKey") .. M.text(" " .. key[2], "GhostlineMuted")
  end, keys)
  return " " .. table.concat(hints, "  ") .. "%<"
end

return M
