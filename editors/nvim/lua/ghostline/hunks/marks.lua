--- Draws pending hunks in the user's own buffer. Extmarks follow typing, so a new list redraws little.
local M = {}

M.PADDING = (" "):rep(400) -- Carries a virtual line's colour to the window's edge.
local namespace = vim.api.nvim_create_namespace("ghostline.hunks")

---@class ghostline.Drawn
---@field look string All that its drawing depends on, but for its place.
---@field marks integer[] The first spans the hunk.
---@field above integer How many removed lines it shows.

local drawn = {} ---@type table<integer, table<integer, ghostline.Drawn>> By buffer, then by first mark.

--- The bytes that differ between two lines, widened to whole words: from where, and to where in each.
function M.difference(old, new)
  local head, tail, shortest = 0, 0, math.min(#old, #new)
  while head < shortest and old:byte(head + 1) == new:byte(head + 1) do
    head = head + 1
  end
  head = head - #old:sub(1, head):reverse():match("^[%w_\128-\255]*")
  while tail < shortest - head and old:byte(-tail - 1) == new:byte(-tail - 1) do
    tail = tail + 1
  end
  tail = tail - #old:sub(#old - tail + 1):match("^[%w_\128-\255]*")
  return head, #old - tail, #new - tail
end

--- The rows that a hunk spans. A deletion stands on the line after it, or else on the last.
local function rows(buf, hunk)
  local bottom = vim.api.nvim_buf_line_count(buf) - 1
  return math.min(hunk.start, bottom), math.min(hunk.start + math.max(hunk.count - 1, 0), bottom)
end

---@return integer[] marks, integer above
local function draw_hunk(buf, hunk, lines)
  local first, last = rows(buf, hunk)
  local marks, removed = {}, {}
  local function mark(row, column, options)
    options.strict, options.invalidate = false, true
    table.insert(marks, vim.api.nvim_buf_set_extmark(buf, namespace, row, column, options))
  end
  mark(first, 0, { end_row = last, end_col = #vim.fn.getbufoneline(buf, last + 1) })

  local old_lines = hunk.removed == "" and {} or vim.split(hunk.removed:gsub("\n$", ""), "\n")
  for index, old in ipairs(old_lines) do
    local from, to = 0, 0
    if #old_lines == #lines then
      local new_to
      from, to, new_to = M.difference(old, lines[index])
      mark(first + index - 1, from, { end_col = new_to, hl_group = "GhostlineNewText", priority = 91 })
    end
    removed[index] = {
      { old:sub(1, from), "GhostlineOldLine" },
      { old:sub(from + 1, to), "GhostlineOldText" },
      { old:sub(to + 1) .. M.PADDING, "GhostlineOldLine" },
    }
  end
  if #removed > 0 then
    mark(first, 0, {
      virt_lines = removed,
      virt_lines_above = hunk.start == first,
      virt_lines_overflow = "scroll",
      sign_text = hunk.count == 0 and (hunk.start == first and "▔" or "▁") or nil,
      sign_hl_group = "GhostlineRemoved",
    })
  end

  -- One mark for each stretch of the agent's lines. The user's own lines between them stay plain.
  local from = first
  for _, stop in ipairs(vim.list_extend(vim.list_slice(hunk.typed), { first + #lines })) do
    if from < stop then
      mark(from, 0, { end_row = stop, hl_group = "GhostlineNewLine", hl_eol = true, priority = 90 })
      mark(from, 0, { end_row = stop - 1, sign_text = "▎", sign_hl_group = "GhostlineAdded" })
    end
    from = stop + 1
  end
  return marks, #removed
end

--- Neovim shows virtual lines above the first line only when told to.
local function show_top(hunk)
  if vim.fn.line("w0") == 1 and vim.fn.winsaveview().topfill == 0 then
    local room = vim.fn.winheight(0) - vim.fn.winline() - vim.wo.scrolloff
    vim.fn.winrestview({ topfill = math.max(math.min(hunk.above, room), 0) })
  end
end

--- What is drawn in a buffer, by where typing has taken it and by its look.
local function drawn_by_key(buf)
  local found = {}
  for id, each in pairs(drawn[buf] or {}) do
    local row, _, details = unpack(vim.api.nvim_buf_get_extmark_by_id(buf, namespace, id, { details = true }))
    local key = row and not details.invalid and ("%d-%d "):format(row, details.end_row) .. each.look
    found[key and not found[key] and key or id] = each
  end
  return found
end

---@param hunks table[] All of the buffer's hunks, for its current text.
function M.draw(buf, hunks)
  local outdated, current, missing = drawn_by_key(buf), {}, {}
  for _, hunk in ipairs(hunks) do
    local lines = vim.api.nvim_buf_get_lines(buf, hunk.start, hunk.start + hunk.count, false)
    local typed = vim.tbl_map(function(row)
      return row - hunk.start
    end, hunk.typed)
    local look =
      table.concat({ hunk.count, table.concat(typed, ","), table.concat(lines, "\n"), hunk.removed }, "\0")
    local key = ("%d-%d "):format(rows(buf, hunk)) .. look
    if outdated[key] then
      current[outdated[key].marks[1]], outdated[key] = outdated[key], nil
    else
      table.insert(missing, { hunk = hunk, lines = lines, look = look })
    end
  end
  -- Before drawing: a buffer that was loaded again gives out the same ids anew.
  for _, each in pairs(outdated) do
    for _, id in ipairs(each.marks) do
      vim.api.nvim_buf_del_extmark(buf, namespace, id)
    end
  end
  for _, new in ipairs(missing) do
    local marks, above = draw_hunk(buf, new.hunk, new.lines)
    current[marks[1]] = { look = new.look, marks = marks, above = above }
    for _, win in ipairs(new.hunk.start == 0 and vim.fn.win_findbuf(buf) or {}) do
      vim.api.nvim_win_call(win, function()
        show_top(current[marks[1]])
      end)
    end
  end
  drawn[buf] = next(current) and current or nil
end

--- Those of one project.
function M.clear(root)
  for buf in pairs(drawn) do
    if not vim.api.nvim_buf_is_valid(buf) then
      drawn[buf] = nil
    elseif vim.b[buf].ghostline_root == root then
      vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
      drawn[buf], vim.b[buf].ghostline_root = nil, nil
    end
  end
end

--- The first row of the hunk at the cursor, from 0.
---@return integer?, ghostline.Drawn?
function M.at_cursor()
  local hunks, row = drawn[vim.api.nvim_get_current_buf()], vim.fn.line(".") - 1
  local options = { overlap = true, details = true }
  for _, mark in
    ipairs(hunks and vim.api.nvim_buf_get_extmarks(0, namespace, { row, 0 }, { row, -1 }, options) or {})
  do
    if hunks[mark[1]] and not mark[4].invalid then
      return mark[2], hunks[mark[1]]
    end
  end
end

--- Bring the removed lines of a hunk at the top of the file into view, if the cursor is on it.
function M.reveal()
  local row, hunk = M.at_cursor()
  return row == 0 and show_top(hunk)
end

return M
