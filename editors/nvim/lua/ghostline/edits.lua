--- `workspace/applyEdit`: refused when stale, one undo step, and the cursor left on its text.
local buffers = require("ghostline.buffers")
local cursor = require("ghostline.cursor")

local M = {}

local FLASH_MS = 1200
local namespace = vim.api.nvim_create_namespace("ghostline.edits")

---@class ghostline.Hunk
---@field first integer The first line replaced, from 0.
---@field old string[]
---@field new string[]

local function line_end_of(buf)
  return ({ unix = "\n", dos = "\r\n", mac = "\r" })[vim.bo[buf].fileformat]
end

--- A buffer with no line end yet takes those of its first text. It would otherwise show a ^M on each line.
local function adopt_line_ends(buf, edits)
  local text = #edits == 1 and edits[1].newText or ""
  local only_crlf = text:find("\r\n") and not text:gsub("\r\n", ""):find("\n")
  local lines = vim.api.nvim_buf_get_lines(buf, 0, 2, false)
  if only_crlf and #lines == 1 and not vim.endswith(lines[1], "\r") then
    vim.bo[buf].fileformat = "dos"
  end
end

--- The final newline is an option in Neovim, so an edit of the last line has to set it.
local function set_final_newline(buf, edit)
  if edit and edit.range["end"].line >= vim.api.nvim_buf_line_count(buf) then
    local keeps_a_whole_line = edit.newText == "" and edit.range.start.line > 0
    -- Any line end counts: in a buffer of one line, the server cannot see which kind it has.
    vim.bo[buf].endofline = keeps_a_whole_line or edit.newText:find("[\r\n]$") ~= nil
  end
end

--- The server's edits replace whole lines, use the buffer's line ends, and come from the top down.
---@return ghostline.Hunk[] hunks From the bottom up, so that each leaves the next one's lines in place.
local function to_hunks(buf, edits)
  local line_end = line_end_of(buf)
  local hunks = vim.tbl_map(function(edit)
    local first, last = edit.range.start, edit.range["end"]
    assert(first.character == 0 and last.character == 0, "The edit does not cover whole lines.")
    local new = vim.split(edit.newText:gsub(line_end, "\n"), "\n")
    if new[#new] == "" then
      table.remove(new)
    end
    return {
      first = first.line,
      old = vim.api.nvim_buf_get_lines(buf, first.line, last.line, false),
      new = new,
    }
  end, edits)
  -- Not sorted: an older server starts two edits on one line, and only their order says which is first.
  return vim.iter(hunks):rev():totable()
end

local function end_undo_step(buf)
  vim.api.nvim_buf_call(buf, function()
    vim.cmd("let &l:undolevels = &l:undolevels")
  end)
end

local function replace(buf, hunk)
  local last = hunk.first + #hunk.old
  local marks = vim.tbl_filter(function(mark)
    return mark.mark:find("^'%l") and hunk.first < mark.pos[2] and mark.pos[2] <= last
  end, vim.fn.getmarklist(buf))
  local restore_cursors = cursor.hold(buf, hunk)
  vim.api.nvim_buf_set_lines(buf, hunk.first, last, false, hunk.new)
  restore_cursors()
  if #hunk.new > 0 then
    for _, mark in ipairs(marks) do
      local row, column = cursor.follow(hunk, mark.pos[2], mark.pos[3] - 1)
      vim.api.nvim_buf_set_mark(buf, mark.mark:sub(2), row, column, {})
    end
    local flash = vim.api.nvim_buf_set_extmark(buf, namespace, hunk.first, 0, {
      end_row = hunk.first + #hunk.new - 1,
      line_hl_group = "GhostlineFlash",
    })
    vim.defer_fn(function()
      pcall(vim.api.nvim_buf_del_extmark, buf, namespace, flash)
    end, FLASH_MS)
  end
end

local function edit_text(document, edits)
  local buf = buffers.load(document.uri)
  if document.version and not buffers.is_at_version(buf, document.version) then
    error("The buffer changed after the edit was made.", 0)
  elseif not vim.bo[buf].modifiable or vim.bo[buf].readonly then
    error("The buffer is read-only.", 0)
  end
  adopt_line_ends(buf, edits)
  local hunks = to_hunks(buf, edits)
  set_final_newline(buf, edits[#edits])
  vim.bo[buf].buflisted = true
  end_undo_step(buf)
  for _, hunk in ipairs(hunks) do
    replace(buf, hunk)
  end
  end_undo_step(buf)
end

--- Deleting a buffer closes its windows, which would leave the user typing in the chat.
local function keep_windows(uri)
  local buf = vim.uri_to_bufnr(uri)
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    vim.api.nvim_win_call(win, function()
      local previous = vim.fn.bufnr("#")
      local usable = previous ~= buf and vim.fn.buflisted(previous) == 1
      pcall(vim.api.nvim_win_set_buf, win, usable and previous or vim.api.nvim_create_buf(true, false))
    end)
  end
end

--- A command's move leaves a buffer on the old name, and Neovim would not move the file back over that.
local function replace_leftovers(old, new)
  local loaded = {}
  for _, buf in ipairs(vim.tbl_filter(vim.api.nvim_buf_is_loaded, vim.api.nvim_list_bufs())) do
    loaded[vim.api.nvim_buf_get_name(buf)] = buf
  end
  for name, buf in pairs(loaded) do
    local leftover = vim.startswith(name .. "/", old .. "/") and loaded[new .. name:sub(#old + 1)]
    if leftover and not vim.bo[leftover].modified then
      for _, win in ipairs(vim.fn.win_findbuf(leftover)) do
        vim.api.nvim_win_set_buf(win, buf)
      end
      pcall(vim.api.nvim_buf_delete, leftover, {}) -- Its 'bufhidden' may have done that.
    end
  end
end

local function rename(old, new)
  replace_leftovers(old, new)
  -- Its message for each buffer would end in a prompt that takes the user's keys.
  vim.cmd(("silent lua vim.lsp.util.rename(%s, %s)"):format(vim.inspect(old), vim.inspect(new)))
end

function M.apply(params, client)
  buffers.flush(client)
  -- Neovim writes a buffer as it renames the file.
  local applied, failure = buffers.without_formatters(function()
    for _, change in ipairs(params.edit.documentChanges) do
      if change.kind == "delete" then
        keep_windows(change.uri)
      end
      if change.kind == "rename" then
        rename(vim.uri_to_fname(change.oldUri), vim.uri_to_fname(change.newUri))
      elseif change.kind then
        vim.lsp.util.apply_workspace_edit({ documentChanges = { change } }, client.offset_encoding)
      else
        edit_text(change.textDocument, change.edits)
      end
    end
  end)
  buffers.flush(client)
  return { applied = applied, failureReason = failure }
end

return M
