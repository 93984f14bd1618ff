--- Inline completion as ghost text, in Insert mode.
local keys = require("ghostline.suggestions.keys")

local M = {}

local AUTOMATIC = 2
local namespace = vim.api.nvim_create_namespace("ghostline.ghost")

---@class ghostline.Place
---@field buf integer
---@field row integer From 0.
---@field before string The line up to the cursor.
---@field after string

local shown ---@type { place: ghostline.Place, text: string, give_back: fun() }?
local cancel ---@type fun()? Of the request that has no answer yet.

---@return ghostline.Place
local function here()
  local line, row, column = vim.api.nvim_get_current_line(), unpack(vim.api.nvim_win_get_cursor(0))
  local buf = vim.api.nvim_get_current_buf()
  return { buf = buf, row = row - 1, before = line:sub(1, column), after = line:sub(column + 1) }
end

--- Whether Tab belongs to a completion menu or a snippet just now.
local function tab_is_taken()
  local cmp, blink = package.loaded["cmp"], package.loaded["blink.cmp"]
  return vim.fn.pumvisible() == 1
    or vim.snippet.active()
    or (cmp and cmp.visible())
    or (blink and blink.is_visible())
end

--- What is left of the suggestion, if the user has typed nothing but its start.
---@return string?
local function rest()
  local now, was = here(), shown and shown.place
  if was and now.buf == was.buf and now.row == was.row and now.after == was.after then
    local whole = was.before .. shown.text
    local fits = #was.before <= #now.before and #now.before < #whole and vim.startswith(whole, now.before)
    return fits and whole:sub(#now.before + 1) or nil
  end
end

function M.clear()
  if cancel then
    cancel()
  end
  if shown then
    shown.give_back()
    pcall(vim.api.nvim_buf_clear_namespace, shown.place.buf, namespace, 0, -1)
  end
  shown, cancel = nil, nil
end

local function show(text)
  M.clear()
  if text == "" then
    return
  end
  local place, tab = here(), (" "):rep(vim.bo.tabstop)
  local lines = vim.tbl_map(function(line)
    return { { line:gsub("\t", tab), "GhostlineSuggestion" } }
  end, vim.split(text, "\n"))
  vim.api.nvim_buf_set_extmark(0, namespace, place.row, #place.before, {
    virt_text = table.remove(lines, 1),
    virt_text_pos = "inline",
    virt_lines = lines,
    hl_mode = "combine",
  })
  shown = { place = place, text = text, give_back = keys.borrow({ "i" }, M.actions) }
end

--- Insert the start of the suggestion that the first fitting pattern matches.
local function accept(...)
  local text = rest()
  if not text then
    M.clear()
    return false
  end
  local part = vim
    .iter({ ... })
    :map(function(pattern)
      return text:match(pattern)
    end)
    :next() or text
  vim.cmd("let &l:undolevels = &l:undolevels") -- Ends the undo step.
  vim.api.nvim_paste(part, false, -1)
  show(text:sub(#part + 1))
end

M.actions = {
  complete = function()
    if keys.chosen.complete == "<Tab>" and tab_is_taken() then
      M.clear()
    end
    return accept()
  end,
  ["complete-word"] = function()
    return accept("^%s*[%w_\128-\255]+", "^%s*[^%w_%s]+")
  end,
  ["complete-line"] = function()
    return accept("^\n*[^\n]+")
  end,
  ["complete-dismiss"] = M.clear,
}

--- The cursor has moved: shorten the suggestion, or drop it.
function M.follow()
  if shown then
    show(vim.fn.pumvisible() == 0 and rest() or "")
  end
end

---@param client vim.lsp.Client
function M.request(client)
  M.follow()
  local stock = vim.lsp.inline_completion -- From Neovim 0.12, and it draws for itself.
  local place = here()
  if
    shown
    or vim.fn.mode() ~= "i"
    or vim.fn.pumvisible() == 1
    or stock and stock.is_enabled({ bufnr = place.buf })
  then
    return
  end
  local params = vim.lsp.util.make_position_params(0, client.offset_encoding)
  params.context = { triggerKind = AUTOMATIC }
  local latest
  local _, id = client:request("textDocument/inlineCompletion", params, function(_, result)
    if cancel == latest then
      cancel = nil
      local item = result and result.items[1]
      if item and vim.fn.mode() == "i" and vim.fn.pumvisible() == 0 and vim.deep_equal(here(), place) then
        show(item.insertText)
      end
    end
  end, place.buf)
  latest = function()
    return id and client:cancel_request(id)
  end
  cancel = latest
end

return M
