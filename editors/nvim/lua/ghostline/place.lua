--- Where the user is working: the file window, also while the cursor is in the chat.
local M = {}

local function is_editing(win)
  return win ~= 0
    and vim.bo[vim.api.nvim_win_get_buf(win)].buftype == ""
    and vim.api.nvim_win_get_config(win).relative == ""
end

---@return integer?
function M.window()
  local recent =
    { vim.api.nvim_get_current_win(), vim.fn.win_getid(vim.fn.winnr("#")), vim.t.ghostline_origin }
  local windows = vim.api.nvim_tabpage_list_wins(0)
  return vim.iter(vim.list_extend(recent, windows)):find(function(win)
    return vim.list_contains(windows, win) and is_editing(win)
  end)
end

--- Moving on from the prompt to the transcript would otherwise forget the file window.
function M.remember()
  vim.t.ghostline_origin = M.window()
end

function M.buffer()
  return vim.api.nvim_win_get_buf(M.window() or 0)
end

local function position(buf, row, column)
  local line = vim.api.nvim_buf_get_lines(buf, row - 1, row, false)[1] or ""
  return { line = row - 1, character = vim.str_utfindex(line, "utf-16", math.min(column, #line), false) }
end

--- Were these lines of the current buffer selected by character?
local function is_characterwise(first, last)
  return vim.fn.visualmode() == "v" and vim.fn.line("'<") == first and vim.fn.line("'>") == last
end

--- What is selected in a buffer that the server does not see, such as a terminal.
local function excerpt(first, last)
  local lines = is_characterwise(first, last) and vim.fn.getregion(vim.fn.getpos("'<"), vim.fn.getpos("'>"))
    or vim.api.nvim_buf_get_lines(0, first - 1, last, false)
  local kind, name = vim.bo.buftype, vim.fn.expand("%:t")
  return {
    name = (kind == "terminal" or kind == "quickfix") and kind or name ~= "" and name or "[No Name]",
    text = table.concat(lines, "\n"),
  }
end

local function selection(buf, first, last)
  local from, to = vim.api.nvim_buf_get_mark(buf, "<"), vim.api.nvim_buf_get_mark(buf, ">")
  if not is_characterwise(first, last) then
    return { start = position(buf, first, 0), ["end"] = position(buf, last, vim.v.maxcol) }
  end
  local width = vim.o.selection == "exclusive" and 0 or #vim.fn.matchstr(vim.fn.getline(last), ".", to[2])
  return { start = position(buf, first, from[2]), ["end"] = position(buf, last, to[2] + width) }
end

--- The active file, with the given lines of the current buffer or else the cursor.
---@param lines? [integer, integer]
---@return { uri?: string, range?: lsp.Range, excerpt?: { name: string, text: string } }
function M.get(lines)
  local win, buf, is_file = M.window(), M.buffer(), require("ghostline.buffers").is_file
  if lines and not is_file(vim.api.nvim_get_current_buf()) then
    return { excerpt = excerpt(unpack(lines)) }
  elseif not win or not is_file(buf) then
    return {}
  end
  local cursor = position(buf, unpack(vim.api.nvim_win_get_cursor(win)))
  local selected = lines and win == vim.api.nvim_get_current_win() and selection(buf, unpack(lines))
  return { uri = vim.uri_from_bufnr(buf), range = selected or { start = cursor, ["end"] = cursor } }
end

--- Go to a file in the file window. A relative path is taken from the project's root.
---@return boolean found
function M.open(path, row)
  local client = require("ghostline.server").client()
  path = vim.fs.normalize(path, { expand_env = false })
  if vim.fn.isabsolutepath(path) == 0 then
    path = vim.fs.joinpath(client and client.root_dir or vim.fn.getcwd(), path)
  end
  if vim.fn.filereadable(path) == 0 and vim.fn.bufloaded(path) == 0 then
    return false
  end
  local buf = vim.fn.bufadd(path)
  vim.api.nvim_set_current_win(M.window() or vim.api.nvim_open_win(buf, false, { split = "left", win = -1 }))
  vim.cmd("normal! m'")
  vim.cmd("hide buffer " .. buf)
  vim.bo.buflisted = true
  if row then
    local in_view = vim.fn.line("w0") < row and row <= vim.fn.line("w$")
    vim.fn.cursor(row, 1)
    vim.cmd(in_view and "normal! ^zv" or "normal! ^zvzz")
  end
  return true
end

--- Show a document, such as that of /diff. Neovim's own handler would split the chat's prompt.
---@param params lsp.ShowDocumentParams
function M.show_document(params)
  local path = vim.uri_to_fname(params.uri)
  if params.takeFocus then
    return { success = M.open(path, params.selection and params.selection.start.line + 1) }
  end
  local buf = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_name(buf, ("ghostline://%d/%s"):format(buf, vim.fs.basename(path)))
  vim.api.nvim_buf_set_lines(buf, 0, -1, false, vim.fn.readfile(path))
  vim.bo[buf].bufhidden, vim.bo[buf].filetype = "wipe", vim.filetype.match({ filename = path }) or ""
  vim.keymap.set("n", "q", "<Cmd>close<CR>", { buffer = buf, nowait = true })
  local win = M.window()
  local placed =
    pcall(vim.api.nvim_open_win, buf, false, { split = win and "above" or "left", win = win or -1 })
  return { success = placed }
end

return M
