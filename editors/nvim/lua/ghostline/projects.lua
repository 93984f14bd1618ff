--- The projects that are open, each with a server of its own. The chat shows one of them at a time.
local M = {}

---@class ghostline.Project
---@field root string
---@field failed? boolean Its server could not start, or crashed.
---@field waiting fun(client: vim.lsp.Client?)[] What waits for its server to start.
---@field held fun()[] What is left to draw once it is shown.
---@field requests table[] Its questions and reviews, while another project is shown.
---@field status? table Its last `ghostline/status`.

M.all = {} ---@type table<string, ghostline.Project>
M.current = nil ---@type ghostline.Project?

---@return ghostline.Project
function M.at(root)
  M.all[root] = M.all[root] or { root = root, waiting = {}, held = {}, requests = {} }
  M.current = M.current or M.all[root]
  return M.all[root]
end

--- The servers, from their start until they stop.
---@return vim.lsp.Client[]
function M.clients()
  return vim.tbl_filter(function(client)
    return not client:is_stopped()
  end, vim.lsp.get_clients({ name = "ghostline", _uninitialized = true }))
end

---@param project? ghostline.Project
---@return vim.lsp.Client?
function M.client(project)
  return project
    and vim.iter(M.clients()):find(function(client)
      return client.root_dir == project.root
    end)
end

local function has_file(client, buf)
  local name = vim.api.nvim_buf_get_name(buf)
  return vim.iter(client.workspace_folders or {}):any(function(folder)
    return vim.fs.relpath(vim.uri_to_fname(folder.uri), name) ~= nil
  end)
end

local function is_home(folder)
  return folder == vim.uv.os_homedir() or folder == vim.fs.dirname(folder)
end

--- The servers whose folders hold this file, the innermost first.
---@return vim.lsp.Client[]
function M.serving(buf)
  local found = vim.tbl_filter(function(client)
    return not is_home(client.root_dir) and has_file(client, buf)
  end, M.clients())
  table.sort(found, function(a, b)
    return #a.root_dir > #b.root_dir
  end)
  return found
end

--- The root of the server that has hunks in this buffer, or else of the innermost that serves it.
local function running_root(buf)
  local client = M.serving(buf)[1]
  return vim.b[buf].ghostline_root or client and client.root_dir
end

--- A buffer's repository, or else the working folder. A file in neither stays with the shown project.
function M.root_of(buf)
  local fixed, cwd = vim.lsp.config.ghostline.root_dir, vim.fn.getcwd()
  if type(fixed) == "string" then
    return fixed
  end
  local name = vim.bo[buf].buftype == "" and vim.api.nvim_buf_get_name(buf) or ""
  local repository = vim.fs.root(name ~= "" and name or cwd, ".git")
  local own = name ~= "" and running_root(buf)
    or repository
    or vim.fs.relpath(cwd, name) and name ~= "" and cwd
  if M.current and (not own or is_home(own)) then
    return M.current.root
  end
  return own or name ~= "" and vim.fs.dirname(name) or cwd
end

--- Call `draw` now, or once the project is shown.
function M.when_shown(project, draw)
  if project == M.current and #project.held == 0 then
    return draw()
  end
  table.insert(project.held, draw)
end

--- Turn the chat, the questions and the status line to this project.
function M.show(project)
  local left = M.current
  if not left or project == left then
    return
  end
  table.insert(left.held, 1, require("ghostline.chat.transcript").put_away())
  left.requests = require("ghostline.pending").exchange(project.requests)
  require("ghostline.chat.prompt").selection = nil
  M.current = project
  require("ghostline.status").on_status(project.status)
  while project == M.current and project.held[1] do
    table.remove(project.held, 1)()
  end
  require("ghostline.chat.panel").refresh()
end

--- Show the project of the file that the user is in, if its server runs.
function M.follow()
  local buf = vim.api.nvim_get_current_buf()
  local root = require("ghostline.buffers").is_file(buf) and running_root(buf)
  return root and M.show(M.at(root))
end

--- Show the project of the file that the user is in, for a command. It may be a new one.
function M.enter()
  M.show(M.at(M.root_of(require("ghostline.place").buffer())))
end

--- Take a server's status. Of a project that is not shown, tell what needs the user.
function M.on_status(status, client)
  if not client or client:is_stopped() then
    return
  end
  local project = M.at(client.root_dir)
  local before = project.status or status
  project.status = status
  if project == M.current then
    return require("ghostline.status").on_status(status)
  end
  local news = status.pending > before.pending and "is waiting for you"
    or status.running < before.running and "has finished"
  if news then
    require("ghostline.chat").mention(("Ghostline %s in %s."):format(news, vim.fs.basename(project.root)))
  end
end

return M
