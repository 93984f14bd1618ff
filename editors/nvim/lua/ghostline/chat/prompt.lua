--- The buffer that the user types into, with completion of @mentions and /commands.
local history = require("ghostline.chat.history")
local server = require("ghostline.server")

local M = {}

local buf = -1

--- The selection that the panel was opened on. It goes with the next message.
---@type { uri?: string, range?: lsp.Range, excerpt?: { name: string, text: string } }?
M.selection = nil

function M.text()
  return vim.trim(table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, false), "\n"))
end

--- Put text into the input, ahead of anything that is typed there.
function M.give_back(text)
  local lines = vim.split(text, "\r?\n")
  vim.api.nvim_buf_set_lines(M.buffer(), 0, M.text() == "" and -1 or 0, false, lines)
  if vim.api.nvim_get_current_buf() == buf and M.text() == vim.trim(text) then
    vim.fn.cursor(#lines, #lines[#lines] + 1)
  end
end

local function send(queue)
  local text = M.text()
  if text == "" then
    return require("ghostline.pending").open()
  end
  history.add(vim.split(text, "\n"))
  local selection = M.selection
  M.selection = nil
  vim.api.nvim_buf_set_lines(buf, 0, -1, false, {})
  require("ghostline.chat").ask(text, {
    place = selection,
    queue = queue,
    from_input = true,
    on_failure = function()
      M.selection = selection
      M.give_back(text)
    end,
  })
end

---@param text string The input up to the cursor.
---@param callback fun(items: { label: string, insert: string, start: integer, detail?: string }[])
function M.completions(text, callback)
  if not (text:find("^/") or text:find("@%S*$")) or not server.client() then
    return callback({})
  end
  server.execute("complete", { text = text }, function(_, items)
    callback(items or {})
  end)
end

local function before_cursor()
  local row, column = unpack(vim.api.nvim_win_get_cursor(0))
  return table.concat(vim.api.nvim_buf_get_text(0, 0, 0, row - 1, column, {}), "\n")
end

local function has_choice()
  return vim.fn.pumvisible() == 1 and vim.fn.complete_info({ "selected" }).selected >= 0
end

local function complete()
  local text = before_cursor()
  M.completions(text, function(items)
    local overtaken = vim.api.nvim_get_current_buf() ~= buf or vim.fn.mode() ~= "i" or before_cursor() ~= text
    if overtaken or has_choice() or (#items == 0 and vim.fn.pumvisible() == 0) then
      return
    end
    local typed = items[1] and vim.fn.strcharpart(text, items[1].start) or ""
    local matches = vim.tbl_map(function(item)
      local detail = type(item.detail) == "string" and item.detail or nil
      return { word = item.insert, abbr = item.label, menu = detail, equal = 1 }
    end, items)
    vim.fn.complete(vim.fn.col(".") - #typed, matches)
  end)
end

local function map_keys()
  history.map_keys(buf)
  local function while_menu(key, keys, test)
    vim.keymap.set("i", key, function()
      return test() and keys or key
    end, { buffer = buf, expr = true })
  end
  local function menu_is_open()
    return vim.fn.pumvisible() == 1
  end
  while_menu("<Tab>", "<C-n>", menu_is_open)
  while_menu("<S-Tab>", "<C-p>", menu_is_open)
  vim.keymap.set("i", "<S-CR>", "<C-j>", { buffer = buf })
  for key, queue in pairs({ ["<CR>"] = false, ["<M-CR>"] = true }) do
    vim.keymap.set({ "n", "i" }, key, function()
      local chosen = has_choice()
      if menu_is_open() then
        vim.fn.complete(vim.fn.col("."), {})
      end
      if not chosen then
        send(queue)
      end
    end, { buffer = buf })
  end
end

function M.buffer()
  if vim.api.nvim_buf_is_loaded(buf) then
    return buf
  end
  buf = require("ghostline.chat.scratch")("prompt")
  vim.bo[buf].completeopt = "menuone,noselect"
  map_keys()
  vim.api.nvim_create_autocmd("InsertCharPre", {
    buffer = buf,
    callback = vim.schedule_wrap(function()
      if vim.api.nvim_get_current_buf() == buf then
        complete()
      end
    end),
  })
  vim.bo[buf].filetype = "ghostline-prompt"
  return buf
end

return M
