--- A question from the server: a pick through `vim.ui`, or an approval or a long text in a floating window.
local bar = require("ghostline.bar")

local M = {}

local function float(buf, hints)
  local width = math.min(90, vim.o.columns - 4)
  local config =
    { relative = "editor", row = 0, col = (vim.o.columns - width) / 2, width = width, height = 2 }
  local look = { style = "minimal", border = "rounded", title = " Ghostline " }
  local win = vim.api.nvim_open_win(buf, true, vim.tbl_extend("error", config, look))
  vim.wo[win][0].wrap, vim.wo[win][0].linebreak = true, true
  vim.wo[win][0].winbar = bar.keys(hints)
  config.height = math.max(2, math.min(vim.api.nvim_win_text_height(win, {}).all + 2, vim.o.lines - 6))
  config.row = (vim.o.lines - config.height) / 2 - 2
  vim.api.nvim_win_set_config(win, config)
  vim.cmd.stopinsert()
end

local function approval(request, answer, buf, map)
  local lines = vim.split(vim.trim(request.title .. "\n\n" .. request.detail), "\n")
  table.insert(lines, "")
  for number, choice in ipairs(request.choices) do
    table.insert(lines, ("%d  %s"):format(number, (choice:gsub("\n", " "))))
    map(tostring(number), function()
      answer({ choice = choice })
    end)
  end
  vim.api.nvim_buf_set_lines(buf, 0, -1, false, lines)
  vim.bo[buf].modifiable = false
  local namespace = vim.api.nvim_create_namespace("ghostline.question")
  vim.api.nvim_buf_set_extmark(buf, namespace, 0, 0, { line_hl_group = "GhostlineTitle" })
  for row = #lines - #request.choices, #lines - 1 do
    vim.api.nvim_buf_set_extmark(buf, namespace, row, 0, { end_col = 1, hl_group = "GhostlineKey" })
  end
  local reject, allow = request.choices[1], request.choices[2]
  for key, choice in pairs({ a = allow, r = reject }) do
    map(key, function()
      answer({ choice = choice })
    end)
  end
  map("c", function()
    vim.ui.input({ prompt = "Reject because: " }, function(reason)
      if reason then
        answer({ choice = reject, text = reason })
      end
    end)
  end)
  return { { "a", allow:lower() }, { "r", "reject" }, { "c", "reject with a reason" }, { "q", "later" } }
end

local function long_text(request, answer, buf, map)
  vim.api.nvim_buf_set_lines(buf, 0, -1, false, vim.split(request.detail, "\n"))
  vim.bo[buf].syntax = "markdown"
  map("<CR>", function()
    answer({ text = table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, false), "\n") })
  end)
  map("<C-c>", function()
    answer({})
  end)
  return { { "Enter", "send" }, { "^C", "cancel" }, { "q", "later" }, { "", request.title } }
end

--- The buffer outlives its window, so that edits to a text survive "later".
local function floating_view(request, answer, fill)
  local buf = vim.api.nvim_create_buf(false, true)
  local function map(key, action)
    vim.keymap.set("n", key, require("ghostline.pending").guarded(action), { buffer = buf, nowait = true })
  end
  vim.keymap.set("n", "q", "<Cmd>close<CR>", { buffer = buf, nowait = true })
  local hints = fill(request, answer, buf, map)
  return {
    open = function()
      if vim.fn.win_gotoid(vim.fn.win_findbuf(buf)[1] or 0) == 0 then
        float(buf, hints)
      end
    end,
    close = function()
      pcall(vim.api.nvim_buf_delete, buf, { force = true })
    end,
  }
end

local function ask_through_ui(request, answer)
  if request.kind == "pick" then
    vim.ui.select(request.choices, { prompt = request.title, kind = "ghostline" }, function(choice)
      answer({ choice = choice })
    end)
  else
    vim.ui.input({ prompt = request.title .. " ", default = request.detail }, function(text)
      answer({ text = text })
    end)
  end
end

---@param answer fun(reply: table)
function M.new(request, answer)
  if request.kind == "approval" then
    return floating_view(request, answer, approval)
  elseif request.kind == "text" and request.detail:find("\n") then
    return floating_view(request, answer, long_text)
  end
  return {
    open = function()
      ask_through_ui(request, answer)
    end,
    close = function() end, -- `vim.ui` cannot be withdrawn; a late answer is dropped.
  }
end

return M
