--- Applies `ghostline/transcript` to the blocks that the panel draws.
local view = require("ghostline.chat.view")

local M = {}

---@class ghostline.Block
---@field item table As the server sent it. Its `kind` names a renderer in `ghostline.chat.blocks`.
---@field root? ghostline.Block For a sub-agent's block, the call that it is drawn under.
---@field children ghostline.Block[]
---@field removed? boolean
---@field expanded? boolean
---@field asked? boolean For a call, whether a question about it waits.

M.session_id = nil ---@type string?
M.title, M.usage, M.running = "", "", false

local blocks = {} ---@type table<string, ghostline.Block>
local ordered = {} ---@type ghostline.Block[]
local ops = {}

local function changing(id)
  view.invalidate(blocks[id].root or blocks[id])
  return blocks[id]
end

local function set_asked(question, asked)
  local call = question.kind == "question"
    and vim.iter(ordered):rfind(function(block)
      return block.item.kind == "call" and block.item.callId == question.callId
    end)
  if call then
    changing(call.item.id).asked = asked
  end
end

function ops.add(change)
  local item = change.item
  set_asked(item, true)
  local block, parent = { item = item, children = {} }, item.parent and changing(item.parent)
  blocks[item.id or block] = block
  table.insert(ordered, block)
  if parent then
    block.root = parent.root or parent
    table.insert(parent.children, block)
  else
    view.append(block)
  end
end

function ops.reset(change)
  M.session_id, blocks, ordered = change.sessionId, {}, {}
  view.clear()
  for _, item in ipairs(change.items) do
    ops.add({ item = item })
  end
end

function ops.append(change)
  local item = changing(change.id).item
  item.text = item.text .. change.text
end

function ops.replace(change)
  changing(change.item.id).item = change.item
end

function ops.remove(change)
  changing(change.id).removed = true
  set_asked(blocks[change.id].item, false)
end

function ops.state(change)
  M.title, M.usage, M.running = change.title, change.usage, change.running
end

function M.apply(change)
  return ops[change.op] and ops[change.op](change)
end

--- Empty the chat, for another project's. Returns the function that brings this one back.
function M.put_away()
  local saved =
    { sessionId = M.session_id, items = {}, title = M.title, usage = M.usage, running = M.running }
  for _, block in ipairs(ordered) do
    if not block.removed then
      table.insert(saved.items, block.item)
    end
  end
  ops.reset({ items = {} })
  ops.state({ title = "", usage = "", running = false })
  return function()
    ops.reset(saved)
    ops.state(saved)
  end
end

--- Nobody is left to take an answer.
function M.on_disconnect()
  M.running = false
  for id, block in pairs(blocks) do
    if block.item.kind == "question" then
      ops.remove({ id = id })
    end
  end
end

return M
