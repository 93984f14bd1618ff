--- Finds, starts and stops the one server, and sends it commands.
local M = {}

local NAME = "ghostline"
local EXECUTABLE = "ghostline-lsp"
local STOP_MS = 3000
local ANSWER_MS = 2000

local command ---@type string[]?
local client_id ---@type integer?
local last_root ---@type string?
local failed = false
local waiting = {} ---@type fun(client: vim.lsp.Client?)[]

local function warn(text)
  require("ghostline.chat").notify(text, "error")
end

local function release_waiting(client)
  local callbacks = waiting
  waiting = {}
  for _, callback in ipairs(callbacks) do
    callback(client)
  end
end

--- An editor started from a desktop icon often lacks these folders on its PATH.
local function installed_path()
  local folders = { "~/.local/bin", "/opt/homebrew/bin", "/usr/local/bin" }
  for _, variable in ipairs({ "XDG_BIN_HOME", "PIPX_BIN_DIR", "UV_TOOL_BIN_DIR" }) do
    if vim.env[variable] then
      table.insert(folders, 1, vim.env[variable])
    end
  end
  local candidates = vim.tbl_map(function(folder)
    return vim.fs.normalize(vim.fs.joinpath(folder, EXECUTABLE))
  end, folders)
  return vim.iter({ EXECUTABLE, unpack(candidates) }):find(function(path)
    return vim.fn.executable(path) == 1
  end)
end

--- The command line to run, or nil and the remedy.
---@return string[]?, string?
function M.command()
  local own = vim.lsp.config[NAME].cmd
  local argv = type(own) == "table" and own or command or { installed_path() or EXECUTABLE }
  if vim.fn.executable(argv[1] or "") == 1 then
    return argv
  end
  local remedy =
    "Cannot find %s. Install Ghostline, or give its path as `cmd` in setup(), then run :Ghostline restart."
  return nil, remedy:format(argv[1])
end

--- The repository of a buffer; else the working folder, or the file's own if it lies elsewhere.
function M.project_of(buf)
  local cwd = vim.fn.getcwd()
  local name = vim.api.nvim_buf_get_name(buf)
  if name == "" or vim.bo[buf].buftype ~= "" then
    return vim.fs.root(cwd, ".git") or cwd
  end
  return vim.fs.root(name, ".git") or (vim.fs.relpath(cwd, name) and cwd) or vim.fs.dirname(name)
end

--- The client, from its start until it stops.
---@return vim.lsp.Client?
function M.client()
  local client = client_id and vim.lsp.get_client_by_id(client_id)
  return client and not client:is_stopped() and client or nil
end

--- After a failure, only the user's next command starts the server: opening a file does not.
function M.may_start()
  if not failed and not M.client() and not M.command() then
    failed = true
    warn("No server found. See :checkhealth ghostline")
  end
  return not failed
end

local function on_exit(code, signal)
  if M.client() then
    return -- Its replacement is running.
  end
  require("ghostline.chat").on_disconnect()
  if code ~= 0 or (signal ~= 0 and signal ~= vim.uv.constants.SIGTERM) then
    failed = true
    local cause = signal ~= 0 and "signal " .. signal or "exit code " .. code
    warn(
      ("The server stopped (%s). :Ghostline restart starts it again; :Ghostline log may say why."):format(
        cause
      )
    )
  end
  release_waiting(nil)
end

--- The `cmd` of the LSP configuration.
function M.spawn(dispatchers)
  local config = vim.lsp.config[NAME]
  local ours = vim.tbl_extend("force", dispatchers, {
    on_exit = function(code, signal)
      -- Neovim's own report of a crash ends in a hit-enter prompt, which swallows a key.
      dispatchers.on_exit(0, 0)
      vim.schedule(function()
        on_exit(code, signal)
      end)
    end,
  })
  return vim.lsp.rpc.start(assert(M.command()), ours, { cwd = config.cmd_cwd, env = config.cmd_env })
end

---@return vim.lsp.Client?
function M.start(buf)
  if not M.client() then
    local config = vim.tbl_extend("force", vim.lsp.config[NAME], { cmd = M.spawn })
    if type(config.root_dir) ~= "string" then
      config.root_dir = M.project_of(buf)
    end
    client_id = vim.lsp.start(config, { attach = false, reuse_client = config.reuse_client })
    failed = client_id == nil
  end
  return M.client()
end

function M.on_ready(client)
  client_id, failed = client.id, false
  require("ghostline.hunks.autosave").report(client)
  require("ghostline.chat").resume(client.root_dir == last_root, function()
    release_waiting(client)
  end)
  last_root = client.root_dir
end

--- Calls back with the initialized client, starting it if need be, or with nil.
local function connect(callback)
  local client = M.client()
  if client and client.initialized then
    return callback(client)
  end
  local argv, remedy = M.command()
  if not argv then
    warn(remedy)
  end
  if argv and M.start(require("ghostline.place").buffer()) then
    table.insert(waiting, callback)
  else
    callback(nil)
  end
end

local function stop()
  local client = M.client()
  if client then
    client:stop()
    -- It must let go of its session before another server continues it.
    if not vim.wait(STOP_MS, client.rpc.is_closing) then
      client:stop(true)
    end
    require("ghostline.chat").on_disconnect()
  end
  client_id, failed = nil, false
end

function M.configure(cmd, settings)
  stop()
  command = cmd
  local config = vim.lsp.config[NAME]
  config.init_options = next(settings or {}) and settings or config.init_options
  vim.lsp.config[NAME] = config
end

function M.restart()
  stop()
  connect(function(client)
    if client then
      require("ghostline.chat").notify("The server is running.")
    end
  end)
end

--- Run `ghostline.NAME`, after sending any unsent typing. The server shows its own errors.
---@param on_end? fun(ok: boolean, result: any)
function M.execute(name, argument, on_end)
  on_end = on_end or function() end
  connect(function(client)
    if client then
      require("ghostline.hunks.autosave").report(client)
    end
    local params =
      { command = "ghostline." .. name, arguments = { next(argument) and argument or vim.empty_dict() } }
    local sent = client
      and client:request("workspace/executeCommand", params, function(err, result)
        on_end(not err, result ~= vim.NIL and result or nil)
      end)
    if not sent then
      on_end(false)
    end
  end)
end

--- Like `execute`, but keys typed meanwhile wait for it, so that each acts on what the last one left.
---@param on_result? fun(result: any, late: boolean) If it is `late`, the user has gone on typing.
function M.execute_now(name, argument, on_result)
  local ended, late = false, false
  M.execute(name, argument, function(ok, result)
    ended = true
    return ok and on_result and on_result(result, late)
  end)
  late = not vim.wait(ANSWER_MS, function()
    return ended
  end, 2)
end

return M
