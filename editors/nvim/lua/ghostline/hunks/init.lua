--- Pending hunks: the agent's edits, in the buffer already, until the user keeps or rejects them.
local buffers = require("ghostline.buffers")
local keys = require("ghostline.hunks.keys")
local list = require("ghostline.hunks.list")
local marks = require("ghostline.hunks.marks")
local place = require("ghostline.place")
local server = require("ghostline.server")

local M = {}

M.count = 0

function M.on_hunks(params, client)
  local path = vim.uri_to_fname(params.uri)
  local buf = vim.fn.bufloaded(path) == 1 and vim.fn.bufadd(path)
  -- A list for older text is followed by another.
  if buf and (not params.version or #params.hunks == 0 or buffers.is_at_version(buf, params.version)) then
    vim.b[buf].ghostline_root = #params.hunks > 0 and client and client.root_dir or nil
    marks.draw(
      buf,
      vim.tbl_filter(function(hunk)
        return hunk.kind == "text"
      end, params.hunks)
    )
    keys.hint()
  end
end

---@param status? { hunks: integer } Nil once the server is gone.
function M.on_status(status)
  local count = status and status.hunks or 0
  if count ~= M.count then
    M.count = count
    keys.set(count > 0)
    list.refresh()
  end
end

local function warn(text)
  require("ghostline.chat").notify(text, "warning")
end

--- The file and line at the cursor, or the file under it in the list.
---@return { uri?: string, line?: integer }
local function here()
  local where = place.get()
  return list.at_cursor() and { uri = list.at_cursor() }
    or { uri = where.uri, line = where.uri and where.range.start.line }
end

local function send(command, argument)
  server.execute_now(command, argument, function(result)
    require("ghostline.chat").mention(result.text)
  end)
end

--- Without a file the server would take a decision to be about everything.
local function send_about(where, command, more)
  if not where.uri then
    return warn("The cursor is not in a file.")
  end
  send(command, vim.tbl_extend("error", where, more or {}))
end

--- Calls back with `text`, or else with what the user enters.
local function with_text(text, prompt, callback)
  if text then
    return callback(text)
  end
  vim.ui.input({ prompt = prompt }, function(entered)
    vim.cmd("redraw | echo ''") -- The answer would be printed after the input, and might not fit.
    return entered and entered ~= "" and callback(entered)
  end)
end

--- Edits can land while the user writes about a line, so a mark follows it.
local function with_text_about_line(text, prompt, callback)
  local where, buf = here(), place.buffer()
  local namespace = vim.api.nvim_create_namespace("ghostline.hunks.line")
  vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  local mark = where.line
    and vim.api.nvim_buf_set_extmark(buf, namespace, where.line, 0, { right_gravity = false })
  with_text(text, prompt, function(entered)
    where.line = mark and vim.api.nvim_buf_get_extmark_by_id(buf, namespace, mark, {})[1] or where.line
    callback(where, entered)
  end)
end

local function go(backward)
  server.execute_now(
    "hunks.next",
    vim.tbl_extend("error", here(), { backward = backward }),
    function(hunk, late)
      if late or not hunk then
        require("ghostline.chat").mention(
          late and "Ghostline was busy. Try again." or "No hunks are pending."
        )
      elseif hunk.kind ~= "text" or not place.open(vim.uri_to_fname(hunk.uri), hunk.start + 1) then
        vim.schedule(list.open)
      end
    end
  )
end

--- The parts of `:Ghostline`.
---@type table<string, fun(text: string?)>
M.commands = {
  hunks = list.open,
  next = function()
    go(false)
  end,
  previous = function()
    go(true)
  end,
  ["take-back"] = function()
    send("hunks.undo", {})
  end,
  ["reject-why"] = function(text)
    with_text_about_line(text, "Reject because: ", function(where, reason)
      send_about(where, "hunks.reject", { reason = reason })
    end)
  end,
  comment = function(text)
    with_text_about_line(text, "Comment: ", function(where, comment)
      send_about(where, "comment", { text = comment, line = not where.line and 0 or nil })
    end)
  end,
}

for _, verdict in ipairs({ "keep", "reject" }) do
  local command = "hunks." .. verdict
  local function why(reason)
    return { reason = verdict == "reject" and reason or nil }
  end
  M.commands[verdict .. "-hunk"] = function(reason)
    send_about(here(), command, why(reason))
  end
  M.commands[verdict .. "-file"] = function(reason)
    send_about({ uri = here().uri }, command, why(reason))
  end
  M.commands[verdict .. "-all"] = function(reason)
    send(command, why(reason))
  end
end

return M
