--- The files with hunks left, as a quickfix list that keeps itself current.
local server = require("ghostline.server")

local M = {}

local id = 0

local function entries(hunks)
  local files, by_uri = {}, {}
  for _, hunk in ipairs(hunks) do
    if not by_uri[hunk.uri] then
      by_uri[hunk.uri] =
        { filename = vim.uri_to_fname(hunk.uri), lnum = hunk.start + 1, user_data = hunk.uri, hunks = 0 }
      table.insert(files, by_uri[hunk.uri])
    end
    local file = by_uri[hunk.uri]
    file.hunks = file.hunks + 1
    file.text = hunk.kind ~= "text" and hunk.kind or file.hunks == 1 and "1 hunk" or file.hunks .. " hunks"
  end
  return files
end

local function is_current()
  return id ~= 0 and vim.fn.getqflist({ id = 0 }).id == id
end

function M.open()
  server.execute_now("hunks.list", {}, function(hunks, late)
    if #hunks == 0 then
      return require("ghostline.chat").notify("No hunks are pending.")
    end
    vim.fn.setqflist(
      {},
      is_current() and "r" or " ",
      { title = "Ghostline: pending hunks", items = entries(hunks) }
    )
    id = vim.fn.getqflist({ id = 0 }).id
    vim.cmd("botright copen " .. math.min(#vim.fn.getqflist() + 1, 10))
    if late then
      vim.cmd.wincmd("p")
    end
  end)
end

function M.refresh()
  if is_current() and server.client() then
    server.execute("hunks.list", {}, function(ok, hunks)
      if ok and is_current() then
        local win = vim.fn.getqflist({ winid = 0 }).winid
        local items, row = entries(hunks), win ~= 0 and vim.fn.line(".", win) or 1
        vim.fn.setqflist({}, "r", { items = items, idx = math.max(math.min(row, #items), 1) })
      end
    end)
  end
end

--- The file under the cursor, if that is in the list.
---@return string? uri
function M.at_cursor()
  local entry = vim.fn.win_gettype() == "quickfix" and is_current() and vim.fn.getqflist()[vim.fn.line(".")]
  return entry and entry.user_data or nil
end

return M
