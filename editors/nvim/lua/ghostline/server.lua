--- Finds, starts and stops the shown project's server, and sends it commands.
local projects = require("ghostline.projects")

local M = {}

local NAME = "ghostline"
local EXECUTABLE = "ghostline-lsp"
local STOP_MS = 3000
local ANSWER_MS = 2000

local command ---@type string[]?

local function warn(text)
  require("ghostline.chat").notify(text, "error")
end

local function release_waiting(project, client)
  local callbacks = project.waiting
  project.waiting = {}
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

--- The shown project's client, from its start until it stops.
---@return vim.lsp.Client?
function M.client()
  return projects.client(projects.current)
end

--- After a failure, only the user's next command starts the server: opening a file does not.
function M.may_start(buf)
  local project = projects.current or projects.at(projects.root_of(buf))
  if not project.failed and not M.client() and not M.command() then
    project.failed = true
    warn("No server found. See :checkhealth ghostline")
  end
  return not project.failed
end

local function on_disconnect(project)
  project.status = nil
  require("ghostline.hunks.marks").clear(project.root)
  projects.when_shown(project, require("ghostline.chat").on_disconnect)
end

local function on_exit(project, code, signal)
  if projects.client(project) then
    return -- Its replacement is running.
  end
  on_disconnect(project)
  if code ~= 0 or (signal ~= 0 and signal ~= vim.uv.constants.SIGTERM) then
    project.failed = true
    local cause = signal ~= 0 and "signal " .. signal or "exit code " .. code
    local text = "The server stopped (%s). :Ghostline restart starts it again; :Ghostline log may say why."
    projects.when_shown(project, function()
      warn(text:format(cause))
    end)
  end
  release_waiting(project, nil)
end

--- The `cmd` of the LSP configuration.
function M.spawn(dispatchers)
  local config, project = vim.lsp.config[NAME], projects.current
  local ours = vim.tbl_extend("force", dispatchers, {
    on_exit = function(code, signal)
      -- Neovim's own report of a crash ends in a hit-enter prompt, which swallows a key.
      dispatchers.on_exit(0, 0)
      vim.schedule(function()
        on_exit(project or projects.at(vim.fn.getcwd()), code, signal)
      end)
    end,
  })
  return vim.lsp.rpc.start(assert(M.command()), ours, { cwd = config.cmd_cwd, env = config.cmd_env })
end

--- Start the shown project's server, unless it runs.
---@return vim.lsp.Client?
function M.start()
  local project = assert(projects.current)
  if not M.client() then
    local config = vim.tbl_extend("force", vim.lsp.config[NAME], { cmd = M.spawn, root_dir = project.root })
    project.failed = not vim.lsp.start(config, { attach = false, reuse_client = config.reuse_client })
  end
  return M.client()
end

function M.on_ready(client)
  local project = projects.at(client.root_dir)
  project.failed = false
  require("ghostline.hunks.autosave").report(client)
  projects.when_shown(project, function()
    require("ghostline.chat").resume(function()
      release_waiting(project, client)
    end)
  end)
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
  if not projects.current then
    projects.enter()
  end
  if argv and M.start() then
    table.insert(projects.current.waiting, callback)
  else
    callback(nil)
  end
end

local function stop(project)
  local client = projects.client(project)
  if client then
    client:stop()
    -- It must let go of its session before another server continues it.
    if not vim.wait(STOP_MS, client.rpc.is_closing) then
      client:stop(true)
    end
    on_disconnect(project)
  end
  project.failed = false
end

function M.configure(cmd, settings)
  vim.iter(vim.tbl_values(projects.all)):each(stop)
  command = cmd
  local config = vim.lsp.config[NAME]
  config.init_options = next(settings or {}) and settings or config.init_options
  vim.lsp.config[NAME] = config
end

function M.restart()
  projects.enter()
  stop(projects.current)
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
