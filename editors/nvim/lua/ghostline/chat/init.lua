--- The current chat: what the user sends, and what comes back.
local panel = require("ghostline.chat.panel")
local place = require("ghostline.place")
local server = require("ghostline.server")
local transcript = require("ghostline.chat.transcript")

local M = {}

local PREFIX = "Ghostline: "

--- The user has given a slash command, so another session is one that they want to see.
local commanded = false

--- Say something outside the panel. A hit-enter prompt would swallow a key, so a long text opens the panel.
local function announce(text, level)
  local headless = #vim.api.nvim_list_uis() == 0
  local fits = not text:find("\n") and vim.fn.strdisplaywidth(PREFIX .. text) < vim.v.echospace
  if headless or (fits and not panel.is_open()) then
    vim.notify(PREFIX .. text, (level or "info") == "info" and vim.log.levels.INFO or vim.log.levels.WARN)
  else
    panel.show()
  end
end

---@param level? "info"|"warning"|"error"
function M.notify(text, level)
  transcript.apply({ op = "add", item = { kind = "notice", text = text, level = level } })
  announce(text, level)
end

--- Say something in passing, cut to what fits without a hit-enter prompt.
function M.mention(text)
  vim.notify(vim.fn.printf("%.*S", vim.v.echospace - 1, (text:gsub("\n", " "))))
end

---@param options? { place?: table, mode?: string, queue?: boolean, from_input?: boolean, on_failure?: fun() }
function M.ask(text, options)
  options = options or {}
  local where = options.place or place.get()
  commanded = vim.startswith(text, "/")
  require("ghostline.projects").enter()
  local ask = { prompt = text, sessionId = transcript.session_id, mode = options.mode, queue = options.queue }
  if not vim.startswith(text, "/") and options.mode ~= "edit" then
    panel.show()
  end
  panel.scroll_to_end()
  server.execute(options.from_input and "send" or "ask", vim.tbl_extend("error", ask, where), function(ok)
    if not ok and options.on_failure then
      options.on_failure()
    end
  end)
end

function M.stop()
  if server.client() then
    server.execute("cancel", { sessionId = transcript.session_id })
  end
end

function M.on_message(message)
  M.notify(message.message:gsub("^" .. PREFIX, ""), ({ "error", "warning" })[message.type])
end

function M.on_transcript(change)
  transcript.apply(change)
  local item = change.op == "add" and not change.item.parent and change.item or {}
  if item.kind == "notice" then
    announce(item.text, item.level)
  elseif change.op == "reset" and commanded and #change.items > 0 then
    commanded = false
    panel.show()
  elseif item.kind == "summary" then
    announce(item.alert ~= "" and item.alert or item.line, item.level)
  elseif item.kind == "text" then
    panel.show_once(item.runId)
  elseif change.op == "state" then
    panel.refresh()
  elseif change.op == "draft" then
    require("ghostline.chat.prompt").give_back(change.text)
    panel.show()
  elseif change.op == "leave" and panel.is_open() then
    vim.cmd.stopinsert()
    panel.toggle()
  end
end

function M.on_event(event, client)
  if event.type == "done" and not event.parent then
    require("ghostline.buffers").reread(client)
    vim.api.nvim_exec_autocmds("User", { pattern = "GhostlineDone", data = event, modeline = false })
  end
end

--- Have a new server go on with the chat, and then call `on_end`.
function M.resume(on_end)
  if not transcript.session_id then
    return on_end()
  end
  server.execute("session.resume", { sessionId = transcript.session_id }, on_end)
end

function M.on_disconnect()
  require("ghostline.pending").clear()
  transcript.on_disconnect()
  require("ghostline.status").on_status(nil)
end

return M
