--- Reviews and questions that wait for the user. They show in the chat, and open when the user says so.
local panel = require("ghostline.chat.panel")
local projects = require("ghostline.projects")
local server = require("ghostline.server")

local M = {}

local MOMENT_MS = 400
local NEXT_STEP_MS = 5000

--- The parameters of each `ghostline/review` and `ghostline/question`, with its `view` once it has one.
local waiting = {}
local editing = false
local stepping = nil ---@type { run: string, at: integer }? The user was in a review that has more edits to come.
local replaced_at, arrived_at = -MOMENT_MS, -MOMENT_MS

--- Has the question in front only just come or gone? A key was then probably meant for something else.
---@param spelled_out? boolean The user named the command, so only a repeat of it can be a slip.
function M.is_new(spelled_out)
  local since = spelled_out and replaced_at or math.max(replaced_at, arrived_at)
  return vim.uv.now() - since < MOMENT_MS
end

--- Wraps what a key does, so that a new question ignores it.
function M.guarded(action, spelled_out)
  return function()
    if M.is_new(spelled_out) then
      return vim.notify(
        waiting[1] and "Ghostline: this question is new. Read it, then answer again."
          or "Ghostline: that question has just closed."
      )
    end
    action()
  end
end

local function find(id)
  for index, request in ipairs(waiting) do
    if request.id == id then
      return request, index
    end
  end
end

--- The next edit of this run will take the keyboard, unless the user presses a key first.
local function await_next_step(run)
  local listener = vim.api.nvim_create_namespace("ghostline.stepping")
  stepping = { run = run, at = vim.uv.now() }
  vim.on_key(function(_, typed)
    if typed ~= "" then
      stepping = nil
      vim.on_key(nil, listener)
    end
  end, listener)
end

--- Take one off the screen.
function M.remove(params)
  local request, index = find(params.id)
  if request then
    table.remove(waiting, index)
    replaced_at = index == 1 and vim.uv.now() or replaced_at
    local was_there = request.view and request.view:close()
    stepping = nil
    if was_there and request.hunks and M.option(request, "all") then
      await_next_step(request.runId)
    end
  end
end

function M.clear()
  while waiting[1] do
    M.remove(waiting[1])
  end
end

--- Take another project's questions, and return the present ones.
function M.exchange(requests)
  local before = waiting
  waiting, arrived_at = requests, #requests > 0 and vim.uv.now() or arrived_at
  return before
end

--- A question has another owner, or a review has new verdicts.
function M.update(params)
  local request = find(params.id) or {}
  request.owner = params.owner or request.owner
  return params.hunks and request.view and request.view:on_decided(params)
end

--- With neither an option nor a text, the question is dismissed.
function M.answer(request, option, text)
  projects.show(request.project) -- Its window may have stayed open.
  if find(request.id) then
    M.remove(request)
    editing = option ~= nil and option.kind == "edit"
    server.execute("answer", { id = request.id, option = option and option.id, text = text })
  end
end

function M.option(request, kind)
  return vim.iter(request.options):find(function(option)
    return option.kind == kind
  end)
end

function M.title(request)
  return request.owner ~= "" and request.owner .. ": " .. request.title or request.title
end

--- Open the one with this id, or else the oldest.
---@return boolean any
function M.open(id)
  local request = find(id) or waiting[1]
  if request then
    request.view = request.view
      or require(request.hunks and "ghostline.review" or "ghostline.question").new(request)
    request.view:open()
  end
  return request ~= nil
end

--- Only what the user asked for takes the keyboard.
function M.add(request)
  request.project = projects.current
  table.insert(waiting, request)
  arrived_at = #waiting == 1 and vim.uv.now() or arrived_at
  local is_input = request.kind == "pick" or request.kind == "text"
  local is_next = stepping
    and request.hunks
    and stepping.run == request.runId
    and vim.uv.now() - stepping.at < NEXT_STEP_MS
  local asked_for = request.applied or is_next or (is_input and (editing or not request.runId))
  local at_rest = vim.list_contains({ "n", "nt" }, vim.api.nvim_get_mode().mode) or panel.is_idle()
  if asked_for and at_rest and vim.fn.getcmdwintype() == "" then
    M.open(request.id)
  else
    panel.show()
  end
  editing = false
end

--- Answer the oldest one as a whole.
---@return boolean any
function M.decide(accepted, reason)
  local request = waiting[1]
  local option = request and M.option(request, accepted and "allow" or "reject")
  if request and (option or not accepted) then
    M.answer(request, option, reason)
    return true
  end
  return M.open()
end

return M
