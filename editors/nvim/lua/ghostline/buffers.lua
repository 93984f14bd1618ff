--- Keeps the server's view of the buffers whole: attaching, loading, flushing and saving.
local projects = require("ghostline.projects")
local server = require("ghostline.server")

local M = {}

M.MAX_BYTES = 10 * 1024 * 1024

function M.is_file(buf)
  local name = vim.api.nvim_buf_get_name(buf)
  return vim.api.nvim_buf_is_loaded(buf)
    and vim.bo[buf].buftype == ""
    and name ~= ""
    and not name:find("^%a[%w+.-]+://")
    and vim.fn.isdirectory(name) == 0
    and vim.api.nvim_buf_get_offset(buf, vim.api.nvim_buf_line_count(buf)) <= M.MAX_BYTES
end

--- To the servers of its projects. A file outside them all goes to every server.
local function attach(buf)
  if not M.is_file(buf) then
    return
  end
  local clients = projects.serving(buf)
  if #clients == 0 and server.may_start(buf) then
    server.start()
  end
  for _, client in ipairs(#clients > 0 and clients or projects.clients()) do
    vim.lsp.buf_attach_client(buf, client.id)
  end
end

local function detach(buf, keeping)
  for _, client in ipairs(projects.clients()) do
    if
      client.initialized
      and client.attached_buffers[buf]
      and not vim.list_contains(keeping or {}, client)
    then
      vim.lsp.buf_detach_client(buf, client.id)
    end
  end
end

--- A new project's files leave the other servers, which would each offer their code actions there.
function M.hand_over(client)
  for _, buf in ipairs(vim.api.nvim_list_bufs()) do
    local serving = projects.serving(buf)
    if vim.list_contains(serving, client) and not vim.b[buf].ghostline_root then
      detach(buf, serving)
    end
  end
end

--- Neovim adds a missing final newline as it writes, but goes on reporting the buffer without one.
local function note_final_newline(buf)
  local options = vim.bo[buf]
  if options.fixendofline and not (options.endofline or options.binary or options.modified) then
    options.endofline = true
  end
end

--- `vim.lsp.enable` alone would miss files without a filetype.
function M.watch()
  local group = vim.api.nvim_create_augroup("ghostline.buffers", {})
  local function on(events, action)
    vim.api.nvim_create_autocmd(events, {
      group = group,
      callback = function(event)
        action(event.buf)
      end,
    })
  end
  on({ "BufReadPost", "BufNewFile", "BufFilePost", "BufWritePost" }, attach)
  on("BufFilePre", detach)
  on("BufEnter", vim.schedule_wrap(projects.follow))
  on("BufWritePost", note_final_newline)
  attach(vim.api.nvim_get_current_buf())
  vim.iter(vim.api.nvim_list_bufs()):each(attach)
end

--- Send the typing that Neovim is holding back. It does so before any notification.
function M.flush(client)
  client:notify("$/setTrace", { value = "off" })
end

local function with_flag(option, flag, action)
  local before = vim.o[option]
  vim.opt[option]:append(flag)
  local ok, failure = pcall(action)
  vim.o[option] = before
  return ok, failure
end

--- Run `action` without the hooks that format a buffer as it is written.
function M.without_formatters(action)
  return with_flag("eventignore", "BufWritePre", action)
end

function M.load(uri)
  local buf = vim.uri_to_bufnr(uri)
  -- A swap file's question would take the keyboard.
  with_flag("shortmess", "A", function()
    vim.fn.bufload(buf)
  end)
  attach(buf)
  return buf
end

function M.is_at_version(buf, version)
  return vim.api.nvim_buf_is_loaded(buf) and vim.lsp.util.buf_versions[buf] == version
end

--- Let 'autoread' bring in what a command wrote to the files of unmodified buffers.
function M.reread(client)
  for buf in pairs(client.attached_buffers) do
    local autoread = vim.F.if_nil(vim.bo[buf].autoread, vim.go.autoread)
    if autoread and not vim.bo[buf].modified and vim.uv.fs_stat(vim.api.nvim_buf_get_name(buf)) then
      vim.cmd("silent! checktime " .. buf)
    end
  end
end

function M.sync(params, client)
  for _, buf in ipairs(vim.tbl_map(M.load, params.uris)) do
    if M.is_file(buf) then
      vim.lsp.buf_attach_client(buf, client.id) -- It may be another project's file.
    end
  end
  M.reread(client)
  M.flush(client)
  return vim.NIL
end

--- Writes exactly what the buffer holds: no formatter runs, and no final newline is added.
local function write(buf)
  local fixes = vim.bo[buf].fixendofline
  vim.bo[buf].fixendofline = false
  local written = M.without_formatters(function()
    vim.api.nvim_buf_call(buf, function()
      -- The server has compared the file with the buffer; without "!" a newer timestamp would prompt.
      vim.cmd("silent lockmarks write! ++p")
    end)
  end)
  vim.bo[buf].fixendofline = fixes
  return written
end

function M.save(params, client)
  M.flush(client)
  local saved = {}
  for _, document in ipairs(params.documents) do
    local buf = vim.uri_to_bufnr(document.uri)
    if M.is_at_version(buf, document.version) and not vim.bo[buf].readonly and write(buf) then
      table.insert(saved, document.uri)
    end
  end
  M.flush(client)
  return { saved = saved }
end

return M
