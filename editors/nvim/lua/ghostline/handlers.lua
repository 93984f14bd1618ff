--- What the server may send, and which module takes it. Modules load at their first message.
local routes = {
  ["workspace/applyEdit"] = { "edits", "apply" },
  ["window/showMessage"] = { "chat", "on_message" },
  ["ghostline/sync"] = { "buffers", "sync" },
  ["ghostline/save"] = { "buffers", "save" },
  ["ghostline/check"] = { "diagnostics", "check" },
  ["ghostline/event"] = { "chat", "on_event" },
  ["ghostline/transcript"] = { "chat", "on_transcript" },
  ["ghostline/hunks"] = { "hunks", "on_hunks" },
  ["ghostline/status"] = { "status", "on_status" },
  ["ghostline/question"] = { "pending", "add" },
  ["ghostline/review"] = { "pending", "add" },
  ["ghostline/decided"] = { "pending", "update" },
  ["ghostline/owner"] = { "pending", "update" },
  ["ghostline/closed"] = { "pending", "remove" },
}

--- JSON's null arrives as `vim.NIL`, which is truthy.
local function without_nulls(value)
  if type(value) == "table" then
    for key, item in pairs(value) do
      value[key] = without_nulls(item)
    end
  elseif value == vim.NIL then
    return nil
  end
  return value
end

return vim.tbl_map(function(route)
  return function(_, params, context)
    local handle = require("ghostline." .. route[1])[route[2]]
    return handle(without_nulls(params), vim.lsp.get_client_by_id(context.client_id))
  end
end, routes)
