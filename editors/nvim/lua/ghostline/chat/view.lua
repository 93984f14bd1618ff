--- The transcript's buffer. Only the blocks that changed are drawn again, a frame at a time.
local blocks = require("ghostline.chat.blocks")
local place = require("ghostline.place")

local M = {}

local FRAME_MS = 40
local BLANKS = " \t"
local TIGHT = { call = true, thinking = true }
local KEYS = {
  gn = "new",
  gs = "sessions",
  gm = "model",
  gM = "mode",
  gp = "approval",
  gd = "review",
  gu = "undo",
  gU = "redo",
  ga = "menu",
  i = "ask",
}

local namespace = vim.api.nvim_create_namespace("ghostline.chat")
local buf = -1
local list = {} ---@type ghostline.Block[]
local drawn ---@type table<ghostline.Block, { rows: ghostline.Row[], gap: boolean }>?
local stale = {} ---@type table<ghostline.Block, boolean>
local scheduled, delay = false, FRAME_MS

local function put(first, old_count, rows)
  vim.api.nvim_buf_clear_namespace(buf, namespace, first, first + old_count)
  local lines = vim.tbl_map(function(row)
    return row.text
  end, rows)
  -- Leaving the unchanged lines alone keeps a reader's cursor and selection in place.
  local old, same = vim.api.nvim_buf_get_lines(buf, first, first + old_count, false), 0
  while same < #old and old[same + 1] == lines[same + 1] do
    same = same + 1
  end
  vim.api.nvim_buf_set_lines(buf, first + same, first + old_count, false, vim.list_slice(lines, same + 1))
  for index, row in ipairs(rows) do
    for _, mark in ipairs(row.marks) do
      vim.api.nvim_buf_set_extmark(buf, namespace, first + index - 1, mark[1], mark[2])
    end
  end
end

--- The buffer ends in one blank line. A window whose cursor is there follows the output.
local function draw_blocks()
  if not drawn or not next(drawn) then
    drawn = {}
    put(
      0,
      vim.api.nvim_buf_line_count(buf),
      vim.list_extend(#list == 0 and blocks.welcome() or {}, { blocks.BLANK })
    )
  end
  local first, previous = 0, nil
  for _, block in ipairs(list) do
    local gap = previous ~= nil and not (TIGHT[previous.item.kind] and TIGHT[block.item.kind])
    local before = drawn[block]
    if not before or stale[block] or before.gap ~= gap then
      local rows = blocks.rows(block)
      if gap and #rows > 0 then
        table.insert(rows, 1, blocks.BLANK)
      end
      put(first, before and #before.rows or 0, rows)
      drawn[block] = { rows = rows, gap = gap }
    end
    first = first + #drawn[block].rows
    previous = #drawn[block].rows > 0 and block or previous
  end
  stale = {}
end

function M.scroll_to_end(win)
  vim.api.nvim_win_call(win, function()
    vim.fn.winrestview({ topline = 1 }) -- From the top, the jump leaves no empty rows under the end.
  end)
  vim.api.nvim_win_set_cursor(win, { vim.api.nvim_buf_line_count(buf), 0 })
end

local function draw()
  local started = vim.uv.hrtime()
  local following = vim.tbl_filter(function(win)
    return not drawn or vim.api.nvim_win_get_cursor(win)[1] == vim.api.nvim_buf_line_count(buf)
  end, vim.fn.win_findbuf(buf))
  vim.bo[buf].modifiable = true
  draw_blocks()
  vim.bo[buf].modifiable = false
  vim.iter(following):each(M.scroll_to_end)
  -- However long a reply grows, most of the time is left for typing.
  delay = math.max(FRAME_MS, 5 * (vim.uv.hrtime() - started) / 1e6)
end

local function schedule()
  if not scheduled and vim.api.nvim_buf_is_loaded(buf) then
    scheduled = true
    vim.defer_fn(function()
      scheduled = false
      if vim.api.nvim_buf_is_loaded(buf) then
        draw()
      end
    end, math.floor(delay))
  end
end

function M.invalidate(block)
  stale[block] = true
  schedule()
end

function M.append(block)
  table.insert(list, block)
  schedule()
end

function M.clear()
  list, drawn = {}, nil
  schedule()
end

---@return ghostline.Row
local function row_at_cursor()
  local number = vim.fn.line(".")
  for _, block in ipairs(list) do
    local rows = drawn and drawn[block] and drawn[block].rows or {}
    if number <= #rows then
      return rows[number]
    end
    number = number - #rows
  end
  return blocks.BLANK
end

local function toggle()
  local block = row_at_cursor().block
  if block then
    block.expanded = not block.expanded
    stale[block.root or block] = true
    draw()
  end
end

local function open_path_at_cursor()
  local path = vim.fn.expand("<cfile>"):gsub("%.$", "")
  local row = vim.fn.expand("<cWORD>"):match(vim.pesc(path) .. ":(%d+)")
  return path ~= "" and place.open(path, tonumber(row))
end

local function activate()
  local row = row_at_cursor()
  local item = row.block and row.block.item or {}
  local button = vim.iter(row.buttons or {}):find(function(each)
    return vim.fn.col(".") <= each.last
  end)
  if button then
    local function press()
      require("ghostline.server").execute(
        button.action.command:gsub("^ghostline%.", ""),
        button.action.argument
      )
    end
    return (button.action.kind == "answer" and require("ghostline.pending").guarded(press) or press)()
  elseif item.kind == "question" then
    require("ghostline.pending").open(item.questionId)
  elseif not (item.path and place.open(item.path, item.lineNumber) or open_path_at_cursor()) then
    toggle()
  end
end

--- 'breakat' is global, and by default wraps inside a path. One that the user has set is left alone.
local function wrap_at_blanks_while_shown()
  local default = vim.api.nvim_get_option_info2("breakat", {}).default
  for event, change in pairs({ BufWinEnter = { default, BLANKS }, BufWinLeave = { BLANKS, default } }) do
    vim.api.nvim_create_autocmd(event, {
      buffer = buf,
      callback = function()
        vim.o.breakat = vim.o.breakat == change[1] and change[2] or vim.o.breakat
      end,
    })
  end
end

function M.buffer()
  if vim.api.nvim_buf_is_loaded(buf) then
    return buf
  end
  buf, drawn = require("ghostline.chat.scratch")("chat"), nil
  vim.bo[buf].undolevels = -1
  wrap_at_blanks_while_shown()
  -- A wrapped line hangs after a diff's numbers and sign, or after one of these marks.
  vim.bo[buf].formatlistpat = [[\v^[ 0-9]{4,} [-+ ]\s*|^\s*([-*+›?●✓✗⊘■○│]|\d+\.) ]]
  for key, command in pairs(KEYS) do
    vim.keymap.set("n", key, ("<Cmd>Ghostline %s<CR>"):format(command), { buffer = buf })
  end
  for key, action in pairs({
    ["<CR>"] = activate,
    ["<2-LeftMouse>"] = activate,
    gf = activate,
    ["<Tab>"] = toggle,
    za = toggle,
  }) do
    vim.keymap.set("n", key, action, { buffer = buf })
  end
  vim.bo[buf].filetype = "ghostline"
  draw()
  return buf
end

return M
