--- Puts the server's questions about a symbol to the buffer's other language servers.
local buffers = require("ghostline.buffers")
local checkers = require("ghostline.checkers")

local M = {}

local function is_empty(result)
  return type(result) ~= "table" or next(result) == nil
end

--- `ghostline/relay`. Of several servers, the first that has something to say counts.
function M.ask(params, client)
  local buf = buffers.load(params.uri)
  local able, starting = {}, false
  for _, other in ipairs(checkers.of(buf)) do
    if not other.initialized then
      starting = true
    elseif other:supports_method(params.request, buf) then
      table.insert(able, other)
    end
  end
  if #able == 0 then
    return { status = starting and "starting" or "none" }
  end

  local waiting = #able
  local function ask(other)
    local request = vim.tbl_extend("force", params.params, {
      textDocument = { uri = vim.uri_from_bufnr(buf) },
      position = { line = params.line, character = params.columns[other.offset_encoding] },
    })
    checkers.flush(other)
    other:request(params.request, request, function(failure, result)
      waiting = waiting - 1
      if waiting == 0 or (waiting > 0 and not is_empty(result)) then
        waiting = 0
        client:notify("ghostline/relayed", {
          id = params.id,
          encoding = other.offset_encoding,
          result = vim.json.encode(result or vim.NIL),
          error = failure and failure.message,
          code = failure and failure.code,
        })
      end
    end, buf)
  end
  vim.iter(able):each(ask)
  buffers.flush(client)
  return { status = "asked" }
end

return M
