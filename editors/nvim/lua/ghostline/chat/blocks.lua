--- How each block of the transcript looks. Nothing here touches a buffer.
local markdown = require("ghostline.chat.markdown")

local M = {}

local OUTPUT_TAIL = 5
local PREVIEW_LINES = 24

---@class ghostline.Row
---@field text string
---@field marks [integer, table][] A byte column, and the options of the extmark there.
---@field block? ghostline.Block What the keys act on.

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
  local lines = split((output:gsub("\27%[[%d;?]*%a", "")))
  local hidden = expanded and 0 or math.max(#lines - OUTPUT_TAIL, 0)
  local rows = hidden > 0 and { more(hidden) } or {}
  for index = hidden + 1, #lines do
    -- A progress bar redraws its line after a carriage return.
    local shown = lines[index]:gsub("\r+$", ""):gsub("^.*\r", "")
    table.insert(rows, row({ "  │ " .. shown, "GhostlineMuted" }))
  end
  return rows
end

local function outcome(result)
  local added, removed, rest = result.summary:match("^(%+%d+) (−%d+)(.*)$")
  if added then
    return { "  " .. added, "GhostlineAdded" }, { " " .. removed, "GhostlineRemoved" }, {
      rest,
      "GhostlineMuted",
    }
  end
  local text = result.summary == "" and result.status ~= "ok" and result.status or result.summary
  return { text == "" and "" or "  " .. text, LEVELS[result.status] or "GhostlineMuted" }
end

local render = {}

function render.text(block)
  return markdown.rows(block.text)
end

function render.notice(block)
  return paragraph(block.text, LEVELS[block.level] or "GhostlineMuted")
end

function render.prompt(block)
  local rows = {}
  for index, line in ipairs(split(block.text)) do
    local mode = index == 1 and block.mode ~= "agent" and block.mode .. " " or ""
    rows[index] =
      shaded(row({ index == 1 and "› " .. mode or "  ", "GhostlineUser" }, { line }), "GhostlinePrompt")
  end
  return rows
end

function render.thinking(block)
  local _, words = block.text:gsub("%S+", "")
  local head =
    row({ ("%s Thinking (%d words)"):format(block.expanded and "▾" or "▸", words), "GhostlineMuted" })
  return vim.list_extend({ head }, block.expanded and paragraph(block.text, "GhostlineMuted", "  ") or {})
end

function render.call(block)
  local result = block.result or { status = "running", title = block.title, summary = "", diff = "" }
  local sign = CALL_SIGNS[result.status] or CALL_SIGNS.cancelled
  local rows = { block.result and row(sign, { result.title }, outcome(result)) or row(sign, { block.title }) }
  for _, child in ipairs(block.children) do
    for _, nested in ipairs(M.rows(child)) do
      table.insert(nested.marks, { 0, { virt_text = { { "  " } }, virt_text_pos = "inline" } })
      table.insert(rows, nested)
    end
  end
  vim.list_extend(rows, output_rows(block.output, block.expanded))
  return vim.list_extend(rows, block.expanded and diff_rows(result.diff) or {})
end

function render.steps(block)
  return vim.tbl_map(function(step)
    local over = step.status == "completed" or step.status == "skipped"
    return row(
      STEP_SIGNS[step.status] or STEP_SIGNS.pending,
      { step.title, over and "GhostlineMuted" or nil }
    )
  end, block.steps)
end

function render.done(block)
  local event = block.event
  local rows = paragraph(event.line, event.error and "GhostlineError" or "GhostlineMuted")
  if #event.changed > 0 and not event.parent then
    local files = #event.changed == 1 and event.changed[1] or #event.changed .. " files"
    table.insert(
      rows,
      row({ "Changed " .. files .. "  ", "GhostlineMuted" }, { "/review  /undo", "GhostlineKey" })
    )
  end
  return rows
end

function render.pending(block)
  local request = block.request
  local rows = { row({ "? ", "GhostlineWarning" }, { request.title, "GhostlineTitle" }) }
  local limit = not block.expanded and PREVIEW_LINES or nil
  vim.list_extend(
    rows,
    request.hunks and diff_rows(request.diff, limit) or paragraph(request.detail, nil, "  ")
  )
  local others = (request.hunks or request.kind == "approval") and " | accept | reject" or ""
  return vim.list_extend(rows, { row({ "  :Ghostline review" .. others, "GhostlineKey" }) })
end

---@param block ghostline.Block
---@return ghostline.Row[]
function M.rows(block)
  local rows = block.removed and {} or render[block.kind](block)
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
