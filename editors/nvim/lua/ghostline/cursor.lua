--- Keeps cursors on their text while the lines around and under them are replaced.
local M = {}

local diff = vim.text.diff or vim.diff

--- Words and single characters, with the offset at which each starts; the last offset is the end.
local function tokenize(lines)
  local text = table.concat(lines, "\n") .. "\n"
  local tokens, offsets, offset = {}, {}, 0
  while offset < #text do
    local token = text:match("^[%w_\128-\255]+", offset + 1) or text:sub(offset + 1, offset + 1)
    table.insert(tokens, token == "\n" and "<eol>" or token)
    table.insert(offsets, offset)
    offset = offset + #token
  end
  table.insert(offsets, offset)
  return table.concat(tokens, "\n") .. "\n", offsets
end

--- `vim.diff` names an empty side by the token before it.
local function span(offsets, start, count)
  start = count == 0 and start + 1 or start
  return offsets[start], offsets[start + count]
end

local function follow_offset(hunk, offset, at_line_start)
  local old_tokens, old_offsets = tokenize(hunk.old)
  local new_tokens, new_offsets = tokenize(hunk.new)
  local shift = 0
  for _, change in ipairs(diff(old_tokens, new_tokens, { result_type = "indices" })) do
    local old_start, old_end = span(old_offsets, change[1], change[2])
    local new_start, new_end = span(new_offsets, change[3], change[4])
    -- Text inserted right at the cursor goes after it, as typing continues what is on its left.
    if offset < old_start or (offset == old_start and not at_line_start) then
      break
    elseif offset < old_end then
      return math.min(new_start + offset - old_start, new_end)
    end
    shift = new_end - old_end
  end
  return offset + shift
end

--- Where a position (row from 1, byte column from 0) is once the hunk is applied.
---@param hunk ghostline.Hunk
function M.follow(hunk, row, column)
  if row <= hunk.first then
    return row, column
  elseif row > hunk.first + #hunk.old then
    return row + #hunk.new - #hunk.old, column
  elseif #hunk.new == 0 then
    return hunk.first + 1, 0
  end
  local offset = column
  for index = 1, row - hunk.first - 1 do
    offset = offset + #hunk.old[index] + 1
  end
  offset = follow_offset(hunk, offset, column == 0)
  for index, line in ipairs(hunk.new) do
    if offset <= #line or index == #hunk.new then
      return hunk.first + index, math.min(offset, #line)
    end
    offset = offset - #line - 1
  end
end

--- An open completion menu remembers a column, which a change to its line would make wrong.
local function close_completion(buf, hunk)
  local row = vim.fn.line(".")
  local on_hunk = buf == vim.api.nvim_get_current_buf() and hunk.first < row and row <= hunk.first + #hunk.old
  if on_hunk and vim.fn.pumvisible() == 1 and vim.fn.mode() == "i" then
    vim.fn.complete(vim.fn.col("."), {})
  end
end

--- Call before applying a hunk, and call the result after it.
---@param hunk ghostline.Hunk
function M.hold(buf, hunk)
  close_completion(buf, hunk)
  local views = {}
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    views[win] = vim.api.nvim_win_call(win, vim.fn.winsaveview)
  end
  return function()
    for win, view in pairs(views) do
      local row, column = M.follow(hunk, view.lnum, view.col)
      row = math.min(row, vim.api.nvim_buf_line_count(buf))
      -- Scroll with the text, unless that would hide the top of the file.
      view.topline = view.topline == 1 and 1 or math.max(1, view.topline + row - view.lnum)
      view.curswant = column == view.col and view.curswant or column
      view.lnum, view.col = row, column
      vim.api.nvim_win_call(win, function()
        vim.fn.winrestview(view)
      end)
    end
  end
end

return M
