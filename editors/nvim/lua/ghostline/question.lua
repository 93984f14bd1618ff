--- A question from the server: a pick through `vim.ui`, or an approval or a long text in a floating window.
local bar = require("ghostline.bar")
local pending = require("ghostline.pending")

local M = {}

-- Digits go by an option's kind and not by its place, so that they too keep their meaning.
local DIGITS = { reject = "1", allow = "2", session = "3", always = "4", save = "5", edit = "6", keep = "7" }

local function float(buf, hints, owner)
  local width = math.min(90, vim.o.columns - 4)
  local config =
    { relative = "editor", row = 0, col = (vim.o.columns - width) / 2, width = width, height = 2 }
  local look =
    { style = "minimal", border = "rounded", title = (" %s "):format(owner ~= "" and owner or "Ghostline") }
  local win = vim.api.nvim_open_win(buf, true, vim.tbl_extend("error", config, look))
  vim.wo[win][0].wrap, vim.wo[win][0].linebreak = true, true
  vim.wo[win][0].winbar = bar.keys(hints)
  config.height = math.max(2, math.min(vim.api.nvim_win_text_height(win, {}).all + 2, vim.o.lines - 6))
  config.row = (vim.o.lines - config.height) / 2 - 2
  vim.api.nvim_win_set_config(win, config)
  vim.cmd.stopinsert()
end

local function approval(request, buf, map)
  local lines = vim.split(vim.trim(request.title .. "\n\n" .. request.detail) .. "\n", "\n")
  for _, option in ipairs(request.options) do
    table.insert(lines, ("%s  %s"):format(option.key, (option.label:gsub("\n", " "))))
    for _, key in ipairs({ option.key, DIGITS[option.kind] }) do
      map(key, function()
        pending.answer(request, option)
      end)
    end
  end
  vim.api.nvim_buf_set_lines(buf, 0, -1, false, lines)
  vim.bo[buf].modifiable = false
  local namespace = vim.api.nvim_create_namespace("ghostline.question")
  vim.api.nvim_buf_set_extmark(buf, namespace, 0, 0, { line_hl_group = "GhostlineTitle" })
  for row = #lines - #request.options, #lines - 1 do
    vim.api.nvim_buf_set_extmark(buf, namespace, row, 0, { end_col = 1, hl_group = "GhostlineKey" })
  end
  map("c", function()
    vim.ui.input({ prompt = "Reject because: " }, function(reason)
      return reason and pending.answer(request, pending.option(request, "reject"), reason)
    end)
  end)
  return { { "c", "reject with a reason" }, { "q", "later" } }
end

local function long_text(request, buf, map)
  vim.api.nvim_buf_set_lines(buf, 0, -1, false, vim.split(request.detail, "\n"))
  vim.bo[buf].syntax = "markdown"
  map("<CR>", function()
    pending.answer(request, nil, table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, false), "\n"))
  end)
  map("<C-c>", function()
    pending.answer(request)
  end)
  return { { "Enter", "send" }, { "^C", "cancel" }, { "q", "later" }, { "", request.title } }
end

--- The buffer outlives its window, so that edits to a text survive "later".
local function floating_view(request, fill)
  local buf = vim.api.nvim_create_buf(false, true)
  vim.keymap.set("n", "q", "<Cmd>close<CR>", { buffer = buf, nowait = true })
  local hints = fill(request, buf, function(key, action)
    vim.keymap.set("n", key, pending.guarded(action), { buffer = buf, nowait = true })
  end)
  return {
    open = function()
      if vim.fn.win_gotoid(vim.fn.win_findbuf(buf)[1] or 0) == 0 then
        float(buf, hints, request.owner)
      end
    end,
    close = function()
      pcall(vim.api.nvim_buf_delete, buf, { force = true })
    end,
  }
end

local function ask_through_ui(request)
  local title = pending.title(request)
  if request.kind == "pick" then
    vim.ui.select(request.choices, { prompt = title, kind = "ghostline" }, function(_, index)
      pending.answer(request, request.options[index])
    end)
  elseif request.secret then
    -- Not `vim.ui.input`, which shows the text and keeps it in a history.
    local typed, text = pcall(vim.fn.inputsecret, title .. ": ")
    vim.cmd.mode()
    pending.answer(request, nil, typed and text or nil)
  else
    vim.ui.input({ prompt = title .. " ", default = request.detail }, function(text)
      pending.answer(request, nil, text)
    end)
  end
end

function M.new(request)
  if request.kind == "approval" then
    return floating_view(request, approval)
  elseif request.kind == "text" and request.detail:find("\n") then
    return floating_view(request, long_text)
  end
  return {
    open = function()
      ask_through_ui(request)
    end,
    close = function() end, -- `vim.ui` cannot be withdrawn; a late answer is dropped.
  }
end

return M
