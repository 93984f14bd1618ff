--- The panel's two windows: the transcript, and the prompt under it.
local bar = require("ghostline.bar")
local place = require("ghostline.place")
local prompt = require("ghostline.chat.prompt")
local status = require("ghostline.status")
local transcript = require("ghostline.chat.transcript")
local view = require("ghostline.chat.view")

local M = {}

local PROMPT_ROWS = { least = 3, most = 12 }
local TITLE_MARGINS = 14
local OPTIONS = {
  wrap = true,
  linebreak = true,
  breakindent = true,
  smoothscroll = true,
  foldenable = false,
  scrolloff = 0,
  signcolumn = "no",
  statuscolumn = " ",
  winfixbuf = true,
  winfixwidth = true,
  winhighlight = "WinBar:Normal,WinBarNC:Normal,StatusLine:Normal,StatusLineNC:Normal",
}

local last_run ---@type string?

--- The panel's windows in this tab page, by role, and how many others there are.
local function windows()
  local found, others = {}, 0
  for _, win in ipairs(vim.api.nvim_tabpage_list_wins(0)) do
    local name = vim.api.nvim_buf_get_name(vim.api.nvim_win_get_buf(win))
    local role = name:match("^ghostline://(%l+)$")
    if role then
      found[role] = win
    elseif vim.api.nvim_win_get_config(win).relative == "" then
      others = others + 1
    end
  end
  return found, others
end

function M.is_open()
  return windows().chat ~= nil
end

--- Is the cursor in the prompt, with nothing typed?
function M.is_idle()
  return windows().prompt == vim.api.nvim_get_current_win() and prompt.text() == ""
end

local function state()
  local current, selection = status.current or {}, prompt.selection
  if (current.pending or 0) > 0 then
    return bar.text("? Waiting for you", "GhostlineWarning") .. bar.keys({ { " Enter", "opens it" } })
  elseif selection and selection.excerpt then
    return bar.text("› " .. selection.excerpt.name, "GhostlineUser")
  elseif selection and selection.range then
    local name, range = vim.fs.basename(vim.uri_to_fname(selection.uri)), selection.range
    return bar.text(
      ("› %s:%d-%d"):format(name, range.start.line + 1, range["end"].line + 1),
      "GhostlineUser"
    )
  elseif transcript.running then
    return bar.text("● Working", "GhostlineBusy")
      .. bar.keys({ { " Enter", "steers" }, { "Esc ^C", "stops" } })
  end
  return bar.text("› Ask", "GhostlineUser")
end

--- The bars, evaluated whenever Neovim draws them.
M.bars = {}

function M.bars.title()
  local model = status.current and status.current.model or ""
  local title, room = transcript.title, vim.fn.winwidth(0) - vim.fn.strdisplaywidth(model) - TITLE_MARGINS
  if vim.fn.strchars(title) > room then
    title = vim.fn.strcharpart(title, 0, room - 1) .. "…"
  end
  local projects = require("ghostline.projects")
  local name = vim.tbl_count(projects.all) > 1 and vim.fs.basename(projects.current.root) or "Ghostline"
  return bar.text(" " .. name, "GhostlineTitle")
    .. bar.text(" " .. title, "GhostlineMuted")
    .. "%<%="
    .. bar.text(" " .. model .. " ", "GhostlineMuted")
end

function M.bars.usage()
  return "%=" .. bar.text(transcript.usage ~= "" and " " .. transcript.usage .. " " or "", "GhostlineMuted")
end

function M.bars.state()
  return " " .. state()
end

function M.bars.settings()
  local current = status.current
  return current
      and bar.keys({ { "/mode", current.mode }, { "/approval", current.approvalText or current.approval } })
    or " "
end

function M.refresh()
  if M.is_open() then
    vim.cmd("redrawstatus!")
  end
end

local function open_window(buf, config, options)
  local win = vim.api.nvim_open_win(buf, false, vim.tbl_extend("error", config, { style = "minimal" }))
  for _, name in ipairs({ "winbar", "statusline" }) do
    options[name] = ("%%{%%v:lua.require'ghostline.chat.panel'.bars.%s()%%}"):format(options[name])
  end
  for name, value in pairs(vim.tbl_extend("force", OPTIONS, options)) do
    vim.wo[win][0][name] = value
  end
  return win
end

local function close()
  local found, others = windows()
  if next(found) and others == 0 then
    vim.cmd("topleft vnew")
  end
  for _, win in pairs(found) do
    vim.api.nvim_win_close(win, true)
  end
end

local function watch()
  local group = vim.api.nvim_create_augroup("ghostline.panel", {})
  local function on(events, callback, buffer)
    vim.api.nvim_create_autocmd(events, { group = group, callback = callback, buffer = buffer })
  end
  on("WinLeave", place.remember)
  -- The two windows go together.
  on(
    "WinClosed",
    vim.schedule_wrap(function()
      if vim.tbl_count((windows())) == 1 then
        close()
      end
    end)
  )
  -- Quitting the last other window quits, as it would without the panel.
  on("QuitPre", function()
    local found, others = windows()
    local in_panel = vim.list_contains(vim.tbl_values(found), vim.api.nvim_get_current_win())
    if others == 1 and not in_panel and vim.fn.win_gettype() == "" then
      close()
    end
  end)
  on({ "TextChanged", "TextChangedI" }, function()
    local win = windows().prompt
    if win then
      local rows = vim.api.nvim_win_text_height(win, {}).all + 1
      vim.api.nvim_win_set_height(win, math.min(math.max(rows, PROMPT_ROWS.least), PROMPT_ROWS.most))
    end
  end, prompt.buffer())
end

local function open()
  if M.is_open() then
    return
  end
  require("ghostline.highlights").install()
  local width = math.min(math.max(math.floor(vim.o.columns * 0.4), 44), 90, math.floor(vim.o.columns / 2))
  local chat = open_window(view.buffer(), { split = "right", win = -1, width = width }, {
    winbar = "title",
    statusline = "usage",
    conceallevel = 2,
    concealcursor = "nc",
    breakindentopt = "list:-1",
    fillchars = "eob: ,stl:─,stlnc:─",
  })
  open_window(prompt.buffer(), { split = "below", win = chat, height = PROMPT_ROWS.least }, {
    winbar = "state",
    statusline = "settings",
    winfixheight = true,
    fillchars = "eob: ",
  })
  view.scroll_to_end(chat)
  watch()
end

--- Open the panel, leaving the cursor where it is. Without a screen, or room on it, do nothing.
function M.show()
  if #vim.api.nvim_list_uis() > 0 then
    pcall(open)
  end
end

--- Show a run's first words. If the user then closes the panel, it stays closed.
function M.show_once(run_id)
  if last_run ~= run_id then
    last_run = run_id
    M.show()
  end
end

function M.scroll_to_end()
  if M.is_open() then
    view.scroll_to_end(windows().chat)
  end
end

function M.focus()
  open()
  vim.api.nvim_set_current_win(windows().prompt)
  vim.cmd("startinsert!")
end

function M.toggle()
  if M.is_open() then
    close()
  else
    M.focus()
  end
end

return M
