--- `:Ghostline` and its completion.
local chat = require("ghostline.chat")
local hunks = require("ghostline.hunks")
local panel = require("ghostline.chat.panel")
local pending = require("ghostline.pending")
local place = require("ghostline.place")
local prompt = require("ghostline.chat.prompt")
local server = require("ghostline.server")

local M = {}

local COMPLETION_MS = 1000

---@type table<string, fun(text: string?, lines: [integer, integer]?)>
local commands = vim.tbl_extend(
  "error",
  hunks.commands,
  require("ghostline.suggestions").commands,
  { toggle = panel.toggle, stop = chat.stop, restart = server.restart }
)

function commands.ask(text, lines)
  if text then
    chat.ask(text, { place = place.get(lines) })
  else
    require("ghostline.projects").enter()
    prompt.selection = lines and place.get(lines)
    panel.focus()
  end
end

function commands.queue(text, lines)
  if not text then
    return chat.notify("Say what to queue: :Ghostline queue TEXT", "warning")
  end
  chat.ask(text, { place = place.get(lines), queue = true })
end

function commands.edit(text, lines)
  local selection = place.get(lines)
  if not selection.uri then
    return chat.notify("A quick edit needs a named file of up to 10 MB.", "warning")
  end
  local function send(instruction)
    if instruction and instruction ~= "" then
      chat.ask(instruction, { place = selection, mode = "edit" })
    end
  end
  if text then
    send(text)
  else
    vim.ui.input({ prompt = "Change: " }, send)
  end
end

function commands.review()
  if pending.open() then
    return
  elseif hunks.count > 0 then
    return commands.next()
  end
  chat.ask("/review")
end

for name, accepted in pairs({ accept = true, reject = false }) do
  commands[name] = function(reason)
    local function decide()
      if pending.decide(accepted, not accepted and reason or nil) then
        return
      elseif hunks.count > 0 then
        return commands[accepted and "keep-all" or "reject-all"](reason)
      end
      chat.notify("Nothing is waiting for an answer.")
    end
    local from_script = #vim.api.nvim_list_uis() == 0 or vim.fn.state("x") ~= ""
    return (from_script and decide or pending.guarded(decide, true))()
  end
end

function commands.log()
  vim.cmd.tabedit(vim.fn.fnameescape(vim.lsp.log.get_filename()))
  vim.cmd("$")
end

for name in ("new sessions model mode approval undo redo continue retry compact menu setup"):gmatch("%S+") do
  commands[name] = function(text)
    chat.ask(vim.trim(("/%s %s"):format(name, text or "")))
  end
end

--- What `<Plug>(ghostline-NAME)` does.
function M.press(name)
  local answers = name == "accept" or name == "reject"
  return (answers and pending.guarded(commands[name]) or commands[name])()
end

function M.run(call)
  local arguments = vim.trim(call.args)
  local name, text = arguments:match("^(%S*)%s*(.*)$")
  if name == "" or vim.startswith(name, "/") then
    name, text = "ask", arguments
  end
  if not commands[name] then
    return chat.notify(('No command "%s". To ask, use :Ghostline ask TEXT'):format(name), "warning")
  end
  commands[name](text ~= "" and text or nil, call.range > 0 and { call.line1, call.line2 } or nil)
end

--- Mentions and slash commands, as replacements for the last word.
local function complete_prompt(text)
  local found
  prompt.completions(text, function(items)
    found = items
  end)
  vim.wait(COMPLETION_MS, function()
    return found ~= nil
  end)
  return vim.tbl_map(function(item)
    return vim.fn.strcharpart(text, 0, item.start):match("%S*$") .. item.insert
  end, found or {})
end

---@param line string The command line up to the cursor.
function M.complete(line)
  local arguments = line:match("Gh%a*%s+(.*)$") or ""
  local name, text = arguments:match("^(%S+)%s+(.*)$")
  if vim.startswith(arguments, "/") then
    return complete_prompt(arguments)
  elseif name then
    return vim.list_contains({ "ask", "edit", "queue" }, name) and complete_prompt(text) or {}
  end
  local names = vim.tbl_filter(function(candidate)
    return vim.startswith(candidate, arguments)
  end, vim.tbl_keys(commands))
  table.sort(names)
  return names
end

return M
