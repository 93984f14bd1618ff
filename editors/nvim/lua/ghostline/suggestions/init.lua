--- Suggestions while the user types. Nothing here runs on a key until the server says that they are on.
local ghost = require("ghostline.suggestions.ghost")
local next_edit = require("ghostline.suggestions.next_edit")
local server = require("ghostline.server")

local M = {}

local watching, problem = false, ""

local function request()
  local client = server.client()
  if client and client.attached_buffers[vim.api.nvim_get_current_buf()] then
    ghost.request(client)
  end
end

local function clear()
  ghost.clear()
  next_edit.clear()
end

local function watch(wanted)
  local group = vim.api.nvim_create_augroup("ghostline.suggestions", {})
  if not wanted then
    return clear()
  end
  local function on(events, action)
    vim.api.nvim_create_autocmd(events, { group = group, callback = action })
  end
  on("TextChangedI", request)
  on({ "InsertEnter", "CompleteDone" }, vim.schedule_wrap(request))
  on({ "CursorMovedI", "CompleteChanged" }, ghost.follow)
  on("ModeChanged", function()
    if vim.fn.mode() ~= "i" then -- Ctrl-C leaves Insert mode with no InsertLeave.
      ghost.clear()
    end
  end)
  on({ "CursorMoved", "CursorMovedI", "TextChanged", "TextChangedI" }, next_edit.hint)
  on("BufLeave", clear)
end

---@param status? { completion: string, completionProblem: string } Nil once the server is gone.
function M.on_status(status)
  status = status or {}
  if watching ~= (status.completion == "on" or status.completion == "down") then
    watching = not watching
    watch(watching)
  end
  local now = status.completionProblem or ""
  if now ~= problem and now ~= "" then
    -- The whole of it waits in the chat, which stays closed.
    require("ghostline.chat.transcript").apply({
      op = "add",
      item = { kind = "notice", text = now, level = "warning" },
    })
    require("ghostline.chat").mention(now)
  end
  problem = now
end

--- What `<Plug>(ghostline-NAME)` does.
function M.press(name)
  return (ghost.actions[name] or next_edit.actions[name])()
end

--- The parts of `:Ghostline`.
---@type table<string, fun(text: string?)>
M.commands = {
  finish = function()
    local session = require("ghostline.chat.transcript").session_id
    server.execute("finish", { uri = require("ghostline.place").get().uri, sessionId = session })
  end,
  pause = function(minutes)
    server.execute("completion.pause", { minutes = tonumber(minutes) or minutes }, function(ok, result)
      return ok and require("ghostline.chat").mention(result.text)
    end)
  end,
}

return M
