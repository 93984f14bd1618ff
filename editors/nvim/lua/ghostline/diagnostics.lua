--- Relays what the user's other language servers and linters find.
local M = {}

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

local function push(client, buf)
  if client:is_stopped() or not vim.api.nvim_buf_is_valid(buf) or vim.bo[buf].buftype ~= "" then
    return
  end
  local diagnostics = vim.tbl_map(to_lsp, vim.diagnostic.get(buf))
  client:notify("ghostline/diagnostics", { uri = vim.uri_from_bufnr(buf), diagnostics = diagnostics })
end

function M.watch(client)
  vim.api.nvim_create_autocmd("DiagnosticChanged", {
    group = vim.api.nvim_create_augroup("ghostline.diagnostics", {}),
    callback = function(event)
      push(client, event.buf)
    end,
  })
  for _, buf in ipairs(vim.api.nvim_list_bufs()) do
    if next(vim.diagnostic.count(buf)) then
      push(client, buf)
    end
  end
end

--- `ghostline/check`: is it worth waiting for diagnostics on this file?
function M.check(params, client)
  local buf = vim.uri_to_bufnr(params.uri)
  local checked = false
  -- A server that the edit itself started is still initializing.
  for _, other in ipairs(vim.lsp.get_clients({ bufnr = buf, _uninitialized = true })) do
    if other.id ~= client.id then
      checked = true
      -- Neovim pulls diagnostics only for buffers in a window.
      if other.initialized and other:supports_method("textDocument/diagnostic", buf) then
        other:request("textDocument/diagnostic", { textDocument = { uri = params.uri } }, nil, buf)
      end
    end
  end
  return { checked = checked }
end

return M
