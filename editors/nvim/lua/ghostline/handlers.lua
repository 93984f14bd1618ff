--- What the server may send, and which module takes it. Modules load at their first message.
--- One that `draws` in the chat waits while another project is shown.
local routes = {
  ["workspace/applyEdit"] = { "edits", "apply" },
  ["window/showMessage"] = { "chat", "on_message", draws = true },
  ["window/showDocument"] = { "place", "show_document" },
  ["ghostline/sync"] = { "buffers", "sync" },
  ["ghostline/save"] = { "buffers", "save" },
  ["ghostline/check"] = { "diagnostics", "check" },
  ["ghostline/relay"] = { "relay", "ask" },
  ["ghostline/event"] = { "chat", "on_event" },
  ["ghostline/transcript"] = { "chat", "on_transcript", draws = true },
  ["ghostline/hunks"] = { "hunks", "on_hunks" },
  ["ghostline/status"] = { "projects", "on_status" },
  ["ghostline/question"] = { "pending", "add", draws = true },
  ["ghostline/review"] = { "pending", "add", draws = true },
  ["ghostline/decided"] = { "pending", "update", draws = true },
  ["ghostline/owner"] = { "pending", "update", draws = true },
  ["ghostline/closed"] = { "pending", "remove", draws = true },
  ["ghostline/nextEdit"] = { "suggestions.next_edit", "on_next_edit" },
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
    local client, projects = vim.lsp.get_client_by_id(context.client_id), require("ghostline.projects")
    local function take()
      return handle(without_nulls(params), client)
    end
    if route.draws and client then
      return projects.when_shown(projects.at(client.root_dir), take)
    end
    return take()
  end
end, routes)
