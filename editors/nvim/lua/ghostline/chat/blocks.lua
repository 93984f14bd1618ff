--- How each block of the transcript looks. Nothing here touches a buffer.
local markdown = require("ghostline.chat.markdown")

local M = {}

local OUTPUT_TAIL = 5
local PREVIEW_LINES = 24
local ASKED_CHARS = 36

---@class ghostline.Row
---@field text string
---@field marks [integer, table][] A byte column, and the options of the extmark there.
---@field block? ghostline.Block What the keys act on.
---@field buttons? { last: integer, action: table }[] Each with the column at which it ends.

M.BLANK = { text = "", marks = {} }

local CALL_SIGNS = {
  running = { "● ", "GhostlineBusy" },
  ok = { "✓ ", "GhostlineOk" },
  error = { "✗ ", "GhostlineError" },
  rejected = { "⊘ ", "GhostlineWarning" },
  cancelled = { "■ ", "GhostlineMuted" },
}
local STEP_SIGNS = {
  pending = { "○ ", "GhostlineMuted" },
  in_progress = CALL_SIGNS.running,
  completed = CALL_SIGNS.ok,
  failed = CALL_SIGNS.error,
  skipped = { "– ", "GhostlineMuted" },
}
local LEVELS = { warning = "GhostlineWarning", error = "GhostlineError" }
local DIFF_GROUPS = { ["+"] = "GhostlineNewLine", ["-"] = "GhostlineOldLine" }

---@param ... [string, string?] Pieces of text, each with its highlight group.
---@return ghostline.Row
local function row(...)
  local text, marks = "", {}
  for _, piece in ipairs({ ... }) do
    local start = #text
    text = text .. piece[1]:gsub("\n", " ")
    if piece[2] then
      table.insert(marks, { start, { end_col = #text, hl_group = piece[2] } })
    end
  end
  return { text = text, marks = marks }
end

local function shaded(target, group)
  table.insert(target.marks, { 0, { line_hl_group = group } })
  return target
end

local function split(text)
  return vim.split(text, "\r?\n", { trimempty = true })
end

local function paragraph(text, group, indent)
  return vim.tbl_map(function(line)
    return row({ indent or "" }, { line, group })
  end, split(text))
end

local function more(count)
  return row({ ("  … %d more %s"):format(count, count == 1 and "line" or "lines"), "GhostlineMuted" })
end

--- The changed lines with their numbers, and one line of context: the panel is narrow and short.
local function diff_rows(diff, limit)
  local lines, rows, number, gap = split(diff), {}, nil, false
  local function group(index)
    return DIFF_GROUPS[(lines[index] or ""):sub(1, 1)]
  end
  for index, line in ipairs(lines) do
    local sign = line:sub(1, 1)
    if vim.startswith(line, "@@") then
      number, gap = tonumber(line:match("%+(%d+)")) or 1, true
    elseif number and sign ~= "\\" then
      if group(index) or (line:find("%S") and (group(index - 1) or group(index + 1))) then
        if gap and #rows > 0 then
          table.insert(rows, row({ "   ⋮", "GhostlineMuted" }))
        end
        local margin = sign == "-" and "     " or ("%4d "):format(number)
        table.insert(rows, shaded(row({ margin, "GhostlineMuted" }, { line }), group(index)))
        gap = false
      else
        gap = true
      end
      number = number + (sign == "-" and 0 or 1)
    end
  end
  if limit and #rows > limit then
    return vim.list_extend(vim.list_slice(rows, 1, limit), { more(#rows - limit) })
  end
  return rows
end

local function output_rows(output, expanded)
  local lines = split(output)
  local hidden = expanded and 0 or math.max(#lines - OUTPUT_TAIL, 0)
  local rows = hidden > 0 and { more(hidden) } or {}
  for index = hidden + 1, #lines do
    table.insert(rows, row({ "  │ " .. lines[index], "GhostlineMuted" }))
  end
  return rows
end

local function button_row(actions)
  local pieces, buttons, last = {}, {}, 0
  for _, action in ipairs(actions) do
    table.insert(pieces, { ("[%s] "):format(action.label), "GhostlineKey" })
    last = last + #pieces[#pieces][1]
    table.insert(buttons, { last = last, action = action })
  end
  return #buttons > 0 and vim.tbl_extend("error", row(unpack(pieces)), { buttons = buttons }) or nil
end

---@type table<string, fun(item: table, block: ghostline.Block): ghostline.Row[]>
local render = {}

function render.text(item)
  return markdown.rows(item.text)
end

function render.notice(item)
  return paragraph(item.line or item.text, LEVELS[item.level] or "GhostlineMuted")
end

function render.prompt(item)
  local rows = {}
  for index, line in ipairs(split(item.text)) do
    local mode = index == 1 and item.mode ~= "agent" and item.mode .. " " or ""
    rows[index] =
      shaded(row({ index == 1 and "› " .. mode or "  ", "GhostlineUser" }, { line }), "GhostlinePrompt")
  end
  return rows
end

function render.thinking(item, block)
  local _, words = item.text:gsub("%S+", "")
  local head =
    row({ ("%s Thinking (%d words)"):format(block.expanded and "▾" or "▸", words), "GhostlineMuted" })
  return vim.list_extend({ head }, block.expanded and paragraph(item.text, "GhostlineMuted", "  ") or {})
end

function render.call(item, block)
  local counted, note = item.added + item.removed > 0, item.undone and "undone" or item.summary
  -- A question about the call stands below it, and has all of a long command.
  local is_cut = block.asked and vim.fn.strchars(item.title) > ASKED_CHARS
  local title = is_cut and vim.fn.strcharpart(item.title, 0, ASKED_CHARS) .. "…" or item.title
  local rows = {
    row(
      CALL_SIGNS[item.status] or CALL_SIGNS.cancelled,
      { title, item.undone and "GhostlineMuted" or nil },
      { counted and "  +" .. item.added or "", "GhostlineAdded" },
      { counted and " −" .. item.removed or "", "GhostlineRemoved" },
      { note ~= "" and "  " .. note or "", LEVELS[item.status] or "GhostlineMuted" }
    ),
  }
  for _, child in ipairs(block.children) do
    for _, nested in ipairs(M.rows(child)) do
      table.insert(nested.marks, { 0, { virt_text = { { "  " } }, virt_text_pos = "inline" } })
      table.insert(rows, nested)
    end
  end
  vim.list_extend(rows, output_rows(item.text, block.expanded))
  return vim.list_extend(rows, block.expanded and diff_rows(item.diff) or {})
end

function render.steps(item)
  return vim.tbl_map(function(step)
    local over = step.status == "completed" or step.status == "skipped"
    return row(
      STEP_SIGNS[step.status] or STEP_SIGNS.pending,
      { step.title, over and "GhostlineMuted" or nil }
    )
  end, item.steps)
end

function render.summary(item)
  local files = #item.changed > 1 and #item.changed .. " files" or item.changed[1]
  return vim.list_extend(render.notice(item), { files and row({ "Changed " .. files, "GhostlineMuted" }) })
end

function render.question(item, block)
  local limit = not block.expanded and PREVIEW_LINES or nil
  local rows = { row({ "? ", "GhostlineWarning" }, { item.line, "GhostlineTitle" }) }
  vim.list_extend(rows, item.diff ~= "" and diff_rows(item.diff, limit) or paragraph(item.detail, nil, "  "))
  return vim.list_extend(rows, { row({ "  :Ghostline review | accept | reject", "GhostlineKey" }) })
end

---@param block ghostline.Block
---@return ghostline.Row[]
function M.rows(block)
  if block.removed then
    return {}
  end
  local rows = (render[block.item.kind] or render.notice)(block.item, block)
  rows[#rows + 1] = button_row(block.item.actions or {})
  for _, each in ipairs(rows) do
    each.block = each.block or block
  end
  return rows
end

--- What an empty chat shows.
function M.welcome()
  local rows = { row(), row({ " Ask, and keep typing while it works." }), row() }
  for _, hint in ipairs({
    { "@", "mention a file or a symbol" },
    { "/", "commands: /model, /sessions, /undo" },
    { "Enter", "send, or open what is waiting" },
    { "Ctrl-J", "new line" },
    { "g?", "all the keys" },
  }) do
    table.insert(rows, row({ (" %-8s"):format(hint[1]), "GhostlineKey" }, { hint[2], "GhostlineMuted" }))
  end
  return rows
end

return M
