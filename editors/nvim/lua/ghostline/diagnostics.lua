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
    if not vim.api.nvim_buf_is_valid(event.buf) then
      return
    end
    -- Pyright answers a cancelled pull with an empty list, and Neovim believes it. So a hidden buffer's first
    -- report proves nothing if it is empty, and neither does one with less than a confirmed check had.
    local count, state = #vim.diagnostic.get(event.buf), vim.b[event.buf]
    state.ghostline_diagnosed = state.ghostline_diagnosed or count > 0 or vim.fn.bufwinid(event.buf) ~= -1
    if state.ghostline_diagnosed and count >= (confirmed[event.buf] or 0) then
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
      vim.b[buf].ghostline_diagnosed = true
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
