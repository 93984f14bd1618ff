--- Lines up the tables of a reply. Only marks are added, so what the user yanks is the model's Markdown.
local M = {}

local CLOSED_PANEL_WIDTH = 44

--- The cells of a row: where the bar after each stands, and how wide it shows.
local function cells_of(row)
  local hidden, cells, from = {}, {}, 2
  for _, mark in ipairs(row.marks) do
    for column = mark[1] + 1, mark[2].conceal and mark[2].end_col or 0 do
      hidden[column] = true
    end
  end
  for bar in row.text:gmatch("()|") do
    if bar > 1 and row.text:sub(bar - 1, bar - 1) ~= "\\" then
      local width = vim.api.nvim_strwidth(row.text:sub(from, bar - 1))
      for column = from, bar - 1 do
        width = width - (hidden[column] and 1 or 0)
      end
      table.insert(cells, { bar = bar - 1, width = width })
      from = bar + 1
    end
  end
  return cells, vim.tbl_count(hidden)
end

--- Show `text` in place of the bytes from `from` to `to`.
local function show(row, from, to, text)
  local virt_text = { { text, "GhostlineMuted" } }
  table.insert(
    row.marks,
    { from, { end_col = to, conceal = "", virt_text = virt_text, virt_text_pos = "inline" } }
  )
end

local function align(rows, room)
  local rule, widths, cells, hidden = table.remove(rows, 2), {}, {}, 0
  for index, row in ipairs(rows) do
    local count
    cells[index], count = cells_of(row)
    hidden = math.max(hidden, count)
    for column, cell in ipairs(cells[index]) do
      widths[column] = math.max(widths[column] or 0, cell.width)
    end
  end
  local lines = vim.tbl_map(function(width)
    return ("─"):rep(width)
  end, widths)
  local drawn = "├" .. table.concat(lines, "┼") .. "┤"
  -- Neovim wraps a line as though its concealed text showed.
  if vim.api.nvim_strwidth(drawn) + hidden + #widths + 1 >= room or #rule.text >= room then
    return
  end
  local virt_text = { { drawn, "GhostlineMuted" } }
  rule.marks =
    { { 0, { end_col = #rule.text, conceal = "" } }, { 0, { virt_text = virt_text, virt_text_win_col = 0 } } }
  for index, row in ipairs(rows) do
    show(row, 0, 1, "│")
    for column, cell in ipairs(cells[index]) do
      show(row, cell.bar, cell.bar + 1, (" "):rep(widths[column] - cell.width) .. "│")
    end
  end
end

--- A table that would not fit the panel stays as it was written.
---@param rows ghostline.Row[]
---@param root TSNode The Markdown tree of their text.
function M.align(rows, root)
  local win = vim.fn.bufwinid("^ghostline://chat$")
  local room = win == -1 and CLOSED_PANEL_WIDTH or vim.fn.winwidth(win)
  for _, node in vim.treesitter.query.parse("markdown", "(pipe_table) @table"):iter_captures(root, "") do
    local first, _, last = node:range()
    local found = vim.list_slice(rows, first + 1, last)
    if #found > 1 and vim.iter(found):all(function(row)
      return row.text:find("^|.*|$")
    end) then
      align(found, room)
    end
  end
end

return M
