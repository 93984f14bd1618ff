--- Reviews and questions that wait for the user. They show in the chat, and open when the user says so.
local panel = require("ghostline.chat.panel")
local server = require("ghostline.server")
local transcript = require("ghostline.chat.transcript")

local M = {}

---@class ghostline.Pending
---@field request table The parameters of `ghostline/review` or `ghostline/question`.
---@field block? ghostline.Block
---@field view? { open: fun(self), close: fun(self) }

local MOMENT_MS = 400

local waiting = {} ---@type ghostline.Pending[]
local replaced_at, arrived_at = -MOMENT_MS, -MOMENT_MS

--- Has the question in front only just got there? A key was then probably meant for something else.
---@param spelled_out? boolean The user named the command, so only a repeat of it can be a slip.
function M.is_new(spelled_out)
  local since = spelled_out and replaced_at or math.max(replaced_at, arrived_at)
  return waiting[1] ~= nil and vim.uv.now() - since < MOMENT_MS
end

--- Wraps what a key does, so that a new question ignores it.
function M.guarded(action, spelled_out)
  return function()
    if M.is_new(spelled_out) then
      return vim.notify("Ghostline: this question is new. Read it, then answer again.")
    end
    action()
  end
end

--- Take one off the screen.
function M.remove(request)
  for index, item in ipairs(waiting) do
    if item.request.id == request.id then
      table.remove(waiting, index)
      replaced_at = index == 1 and vim.uv.now() or replaced_at
      transcript.remove(item.block)
      if item.view then
        item.view:close()
      end
      return panel.refresh()
    end
  end
end

function M.clear()
  while waiting[1] do
    M.remove(waiting[1].request)
  end
end

local function answer(request, reply)
  if vim.iter(waiting):any(function(item)
    return item.request == request
  end) then
    M.remove(request)
    server.execute("answer", vim.tbl_extend("error", { id = request.id }, reply))
  end
end

local function open(item)
  item.view = item.view
    or require(item.request.hunks and "ghostline.review" or "ghostline.question").new(
      item.request,
      function(reply)
        answer(item.request, reply)
      end
    )
  item.view:open()
end

--- Open the oldest one.
---@return boolean any
function M.open()
  if waiting[1] then
    open(waiting[1])
    return true
  end
  return false
end

function M.add(request)
  local item = { request = request }
  table.insert(waiting, item)
  arrived_at = #waiting == 1 and vim.uv.now() or arrived_at
  item.block = transcript.add({ kind = "pending", request = request })
  local asked_for = request.applied or request.kind == "pick" or request.kind == "text"
  local at_rest = vim.api.nvim_get_mode().mode == "n" or panel.is_idle()
  if asked_for and at_rest and vim.fn.getcmdwintype() == "" then
    open(item)
  else
    panel.show()
  end
  panel.refresh()
end

--- Answer the oldest one as a whole.
---@return boolean any
function M.decide(accepted, reason)
  local request = waiting[1] and waiting[1].request
  if not request then
    return false
  elseif request.hunks then
    local indexes = accepted and vim.fn.range(#request.hunks) or {}
    answer(request, { accepted = indexes, reasons = reason and { ["0"] = reason } })
  elseif request.kind == "approval" then
    answer(request, { choice = request.choices[accepted and 2 or 1], text = reason })
  elseif accepted then
    M.open()
  else
    answer(request, {})
  end
  return true
end

return M
