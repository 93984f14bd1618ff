--- The suggested next edit, drawn like a pending hunk but not yet in the buffer.
local buffers = require("ghostline.buffers")
local keys = require("ghostline.suggestions.keys")
local marks = require("ghostline.hunks.marks")
local server = require("ghostline.server")

local M = {}

local namespace = vim.api.nvim_create_namespace("ghostline.next_edit")
local hints = vim.api.nvim_create_namespace("ghostline.next_edit.hint")

---@type { buf: integer, version: integer, start: integer, count: integer, lines: string[], give_back: fun() }?
local edit

function M.clear()
  if edit then
    edit.give_back()
    pcall(vim.api.nvim_buf_clear_namespace, edit.buf, namespace, 0, -1)
    pcall(vim.api.nvim_buf_clear_namespace, edit.buf, hints, 0, -1)
  end
  edit = nil
end

--- Whether there is a suggestion for the current text. One for older text is dropped.
local function holds()
  if
    edit
    and not (edit.buf == vim.api.nvim_get_current_buf() and buffers.is_at_version(edit.buf, edit.version))
  then
    M.clear()
  end
  return edit ~= nil
end

--- From 1. An insertion stands on the line above it.
local function first_line()
  return math.max(edit.start + math.min(edit.count, 1), 1)
end

local function is_in_view()
  local line = first_line()
  return vim.fn.line("w0") <= line and line <= vim.fn.line("w$") and vim.fn.foldclosed(line) == -1
end

--- Name the keys beside the cursor.
function M.hint()
  if not holds() then
    return
  end
  local text = { { ("  Next edit, line %d:"):format(first_line()), "GhostlineMuted" } }
  for _, action in ipairs({ "go", "take" }) do
    local key = keys.chosen["next-edit-" .. action]
    vim.list_extend(
      text,
      key and { { " " .. key, "GhostlineKey" }, { " " .. action, "GhostlineMuted" } } or {}
    )
  end
  vim.api.nvim_buf_set_extmark(
    0,
    hints,
    vim.fn.line(".") - 1,
    0,
    { id = 1, virt_text = text, hl_mode = "combine" }
  )
end

local function draw()
  local old, added = vim.api.nvim_buf_get_lines(0, edit.start, edit.start + edit.count, false), {}
  for index, line in ipairs(edit.lines) do
    local from, to = 0, 0
    if #old == #edit.lines then
      local old_to
      from, old_to, to = marks.difference(old[index], line)
      local changed = { end_col = old_to, hl_group = "GhostlineOldText", priority = 91 }
      vim.api.nvim_buf_set_extmark(0, namespace, edit.start + index - 1, from, changed)
    end
    added[index] = {
      { line:sub(1, from), "GhostlineNewLine" },
      { line:sub(from + 1, to), "GhostlineNewText" },
      { line:sub(to + 1) .. marks.PADDING, "GhostlineNewLine" },
    }
  end
  local last = edit.start + edit.count
  local red = { end_row = last, hl_group = "GhostlineOldLine", hl_eol = true, priority = 90 }
  vim.api.nvim_buf_set_extmark(0, namespace, edit.start, 0, red)
  local green = { virt_lines = added, virt_lines_above = last == 0, virt_lines_overflow = "scroll" }
  vim.api.nvim_buf_set_extmark(0, namespace, math.max(last - 1, 0), 0, green)
  M.hint()
end

local function go()
  if not holds() then
    return false
  end
  local far, line = not is_in_view(), first_line()
  vim.fn.setpos("''", vim.fn.getpos("."))
  vim.api.nvim_win_set_cursor(0, { line, #vim.fn.getline(line):match("^%s*") })
  vim.cmd(far and "normal! zvzz" or "normal! zv")
  if edit.start + edit.count == 0 then
    vim.fn.winrestview({ topfill = #edit.lines }) -- Lines above the first show only when asked for.
  end
end

M.actions = {
  ["next-edit-go"] = go,
  ["next-edit-take"] = function()
    if not holds() or not is_in_view() then
      return go() -- Nothing changes unseen.
    end
    local taken = edit
    M.clear()
    vim.cmd("let &l:undolevels = &l:undolevels") -- Ends the undo step.
    vim.api.nvim_buf_set_lines(0, taken.start, taken.start + taken.count, false, taken.lines)
  end,
  ["next-edit-dismiss"] = function()
    if holds() then
      M.clear()
      server.execute("nextEdit.dismiss", {})
    end
  end,
}

function M.on_next_edit(params)
  M.clear()
  local buf = vim.api.nvim_get_current_buf()
  if
    vim.uri_to_bufnr(params.uri) == buf
    and buffers.is_at_version(buf, params.version)
    and vim.bo.modifiable
  then
    edit = vim.tbl_extend("error", params, { buf = buf, give_back = keys.borrow({ "n", "i" }, M.actions) })
    draw()
  end
end

return M
