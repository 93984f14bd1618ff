--- Relays what the user's other language servers and linters find.
local checkers = require("ghostline.checkers")

local M = {}

local POLL_MS, PATIENCE_MS = 10, 60000

--- How many diagnostics each buffer had when its check was confirmed. It holds until any text changes.
local confirmed = {}

local function to_lsp(diagnostic)
  local function position(row, column)
    local line = vim.api.nvim_buf_get_lines(diagnostic.bufnr, row, row + 1, false)[1] or ""
    return { line = row, character = vim.str_utfindex(line, "utf-16", column, false) }
  end
  return {
    range = {
      start = position(diagnostic.lnum, diagnostic.col),
      ["end"] = position(diagnostic.end_lnum, diagnostic.end_col),
    },
    severity = diagnostic.severity,
    message = diagnostic.message,
    source = diagnostic.source,
    code = diagnostic.code,
  }
end

local function push(client, buf, check)
  if client:is_stopped() or not vim.api.nvim_buf_is_valid(buf) or vim.bo[buf].buftype ~= "" then
    return
  end
  local diagnostics = vim.tbl_map(to_lsp, vim.diagnostic.get(buf))
  client:notify(
    "ghostline/diagnostics",
    { uri = vim.uri_from_bufnr(buf), diagnostics = diagnostics, check = check }
  )
end

function M.watch(client)
  local group = vim.api.nvim_create_augroup("ghostline.diagnostics " .. client.root_dir, {})
  local function on(event, callback)
    vim.api.nvim_create_autocmd(event, { group = group, callback = callback })
  end
  on("DiagnosticChanged", function(event)
    -- Pyright answers a cancelled pull with an empty list, and Neovim believes it.
    if not confirmed[event.buf] or #vim.diagnostic.get(event.buf) >= confirmed[event.buf] then
      push(client, event.buf)
    end
  end)
  on("LspNotify", function(event)
    if event.data.method:find("/didChange") then
      confirmed = {}
    end
  end)
  on("LspAttach", function(event)
    checkers.listen(vim.lsp.get_client_by_id(event.data.client_id))
  end)
  vim.iter(vim.lsp.get_clients()):each(checkers.listen)
  for _, buf in ipairs(vim.api.nvim_list_bufs()) do
    if next(vim.diagnostic.count(buf)) then
      push(client, buf)
    end
  end
end

--- `ghostline/check`: confirm once the buffer's other language servers have reported.
function M.check(params, client)
  local buf = vim.uri_to_bufnr(params.uri)
  local waiting = {}
  local function advance()
    if #waiting == 0 then
      return
    end
    waiting = vim.tbl_filter(function(has_reported)
      return not has_reported()
    end, waiting)
    if #waiting == 0 then
      confirmed[buf] = #vim.diagnostic.get(buf)
      push(client, buf, params.id)
    end
  end
  local deadline = vim.uv.now() + PATIENCE_MS
  local function poll()
    if #waiting > 0 and vim.api.nvim_buf_is_loaded(buf) and vim.uv.now() < deadline then
      advance()
      vim.defer_fn(poll, POLL_MS)
    end
  end
  for _, other in ipairs(checkers.of(buf)) do
    table.insert(waiting, checkers.start(other, buf, advance))
  end
  local checked = #waiting > 0
  poll()
  return { checked = checked, confirms = true }
end

return M
