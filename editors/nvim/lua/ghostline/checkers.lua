--- Finds out when another language server has reported on a buffer's current text.
local M = {}

local PUBLISH, PULL = "textDocument/publishDiagnostics", "textDocument/diagnostic"
local QUIET_MS, WORK_MS = 30, 5000
local codes = vim.lsp.protocol.ErrorCodes
--- The errors with which a server gives up on a text that has changed.
local OUTDATED = { [codes.ContentModified] = true, [codes.ServerCancelled] = true }

--- For each client: the version of each buffer that it last published for, and until when it counts as busy.
local heard = setmetatable({}, { __mode = "k" })

--- Those that are still initializing too, since loading the buffer may have started them.
function M.of(buf)
  return vim.tbl_filter(function(other)
    return other.name ~= "ghostline" and not other:is_stopped()
  end, vim.lsp.get_clients({ bufnr = buf, _uninitialized = true }))
end

--- Send the typing that Neovim is holding back, in every buffer. It does so before any notification.
function M.flush(other)
  other:notify("$/setTrace", { value = other.config.trace or "off" })
end

local function overhear(other, method, listener)
  local own = other.handlers[method]
  other.handlers = vim.tbl_extend("force", other.handlers, {
    [method] = function(failure, params, ...)
      listener(params)
      return (own or vim.lsp.handlers[method])(failure, params, ...)
    end,
  })
end

--- `DiagnosticChanged` says neither who reported, nor on which version.
function M.listen(other)
  if not other or other.name == "ghostline" or heard[other] then
    return
  end
  local state = { versions = {}, busy_until = 0 }
  heard[other] = state
  overhear(other, PUBLISH, function(params)
    local name = vim.uri_to_fname(params.uri)
    if vim.fn.bufloaded(name) == 1 then
      local buf = vim.fn.bufadd(name)
      state.versions[buf] = tonumber(params.version) or vim.lsp.util.buf_versions[buf]
      state.busy_until = math.max(state.busy_until, vim.uv.now() + QUIET_MS)
    end
  end)
  -- Pyright repeats its old findings for the files that it has yet to get to, and then announces that work.
  overhear(other, "window/workDoneProgress/create", function()
    state.busy_until = vim.uv.now() + WORK_MS
  end)
  overhear(other, "$/progress", function(params)
    if type(params.value) == "table" and params.value.kind == "end" then
      state.busy_until = vim.uv.now() + QUIET_MS
    end
  end)
end

--- Neovim pulls only for buffers in a window. Returns a test of whether the answers are in.
local function pull(other, buf, on_answer)
  local waiting = 0
  local function request(options)
    local identifier = type(options) == "table" and options.identifier or nil
    local params = { textDocument = { uri = vim.uri_from_bufnr(buf) }, identifier = identifier }
    waiting = waiting + 1
    -- Not by `other:request`, which Neovim cancels when it pulls for itself.
    other.rpc.request(PULL, params, function(failure, result)
      waiting = waiting - 1
      if not vim.api.nvim_buf_is_loaded(buf) then
        return
      elseif failure and OUTDATED[failure.code] then
        return request(options)
      elseif result then
        local context = { method = PULL, client_id = other.id, bufnr = buf, params = params }
        local handle = other.handlers[PULL] or vim.lsp.handlers[PULL]
        handle(nil, result, context)
      end
      on_answer()
    end)
  end
  -- Since 0.12, the results of each identifier are kept apart.
  if other._provider_foreach then
    other:_provider_foreach(PULL, request)
  else
    request()
  end
  return function()
    return waiting == 0
  end
end

--- Returns a test of whether `other` has reported. `on_answer` is called when that may have changed.
function M.start(other, buf, on_answer)
  local version, flushed, pulled = vim.lsp.util.buf_versions[buf], false, nil
  return function()
    if other:is_stopped() or not other.initialized then
      return other:is_stopped()
    end
    if not flushed then
      flushed = true
      M.flush(other)
    end
    -- A server may register for pulls at any time after it has started.
    pulled = pulled or other:supports_method(PULL, buf) and pull(other, buf, on_answer)
    if pulled then
      return pulled()
    end
    local state = heard[other]
    return state and (state.versions[buf] or -1) >= version and vim.uv.now() >= state.busy_until
  end
end

return M
