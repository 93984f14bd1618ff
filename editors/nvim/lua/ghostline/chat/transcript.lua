--- Turns the server's events into the blocks that the panel draws.
local view = require("ghostline.chat.view")

local M = {}

local MAX_OUTPUT_BYTES = 100000

---@class ghostline.Block
---@field kind string Names its renderer in `ghostline.chat.blocks`.
---@field root? ghostline.Block For a sub-agent's block, the call that it is drawn under.
---@field children? ghostline.Block[]
---@field removed? boolean
---@field expanded? boolean

M.title, M.usage = "", ""

local calls = {} ---@type table<string, ghostline.Block>
local main = {}

--- The main agent, or the sub-agent under a call: its `reply` so far, and its `steps`.
local function agent_of(event)
  return calls[event.parent] or main
end

local function touch(block)
  view.invalidate(block.root or block)
end

---@param block ghostline.Block
function M.add(block, agent)
  if agent and agent.children then
    block.root = agent.root or agent
    table.insert(agent.children, block)
    touch(block)
  else
    view.append(block)
  end
  (agent or main).last = block
  return block
end

function M.remove(block)
  block.removed = true
  touch(block)
end

--- Calls that were running will get no result.
function M.interrupt()
  for _, call in pairs(calls) do
    if not call.result then
      call.result = { status = "cancelled", title = call.title, summary = "", diff = "" }
      touch(call)
    end
  end
end

local function plain(event, agent)
  if (event.line or "") ~= "" then
    M.add({ kind = "notice", text = event.line, level = event.level }, agent)
  end
end

local function stream(event, agent)
  agent.reply = agent.reply or {}
  local block = agent.reply[#agent.reply]
  if not block or block ~= agent.last or block.kind ~= event.type then
    block = M.add({ kind = event.type, text = "" }, agent)
    table.insert(agent.reply, block)
  end
  block.text = block.text .. event.text
  touch(block)
end

local on = { text = stream, thinking = stream }

function on.session(event)
  M.title, M.usage, calls, main = event.title or "", "", {}, {}
  view.clear()
end

function on.prompt(event, agent)
  agent.reply = nil
  M.add({ kind = "prompt", text = event.text, mode = event.mode }, agent)
end

function on.retry(event, agent)
  vim.iter(agent.reply or {}):each(M.remove)
  agent.reply = nil
  M.add({ kind = "notice", text = event.line, level = "warning" }, agent)
end

function on.usage(event, agent)
  agent.reply, M.usage = nil, event.line
end

function on.tool_call(event, agent)
  agent.reply = nil
  calls[event.callId] = M.add({ kind = "call", title = event.title, output = "", children = {} }, agent)
end

function on.tool_output(event)
  local call = calls[event.callId]
  if call then
    call.output = (call.output .. event.text):sub(-MAX_OUTPUT_BYTES)
    touch(call)
  end
end

function on.tool_result(event, agent)
  if not calls[event.callId] then
    on.tool_call(event, agent)
  end
  calls[event.callId].result = event
  touch(calls[event.callId])
end

function on.steps(event, agent)
  if agent.steps then
    M.remove(agent.steps)
  end
  agent.steps = M.add({ kind = "steps", steps = event.steps }, agent)
end

function on.done(event, agent)
  agent.reply, agent.steps = nil, nil
  M.add({ kind = "done", event = event }, agent)
end

function M.apply(event)
  (on[event.type] or plain)(event, agent_of(event))
end

return M
