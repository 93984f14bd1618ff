--- The Normal-mode keys that are borrowed while hunks are pending, and the hint that names them.
local marks = require("ghostline.hunks.marks")

local M = {}

--- By the `:Ghostline` command that each runs.
M.DEFAULTS = {
  ["keep-hunk"] = "<CR>",
  ["reject-hunk"] = "<BS>",
  ["reject-why"] = "g<BS>",
  ["keep-file"] = "gK",
  ["reject-file"] = "gX",
  ["keep-all"] = "gA",
  ["take-back"] = "gz",
  next = "]g",
  previous = "[g",
  comment = "gC",
  hunks = "gL",
}
local ONLY_ON_A_HUNK = { ["keep-hunk"] = true, ["reject-hunk"] = true }
local HINTS =
  { { "keep-hunk", "keep" }, { "reject-hunk", "reject" }, { "next", "next" }, { "keep-all", "all" } }
local HINT_ROWS = 4

local namespace = vim.api.nvim_create_namespace("ghostline.hunks.hint")
local chosen = M.DEFAULTS
local borrowed = {} ---@type table<string, { key: string, before?: table }>
local hinted = -1

---@param keys? false|table<string, string|false>
function M.configure(keys)
  for name in pairs(keys or {}) do
    assert(
      M.DEFAULTS[name],
      ("ghostline.setup(): `keys` has no `%s`. See :help ghostline-hunks"):format(name)
    )
  end
  chosen = keys == false and {} or vim.tbl_extend("force", M.DEFAULTS, keys or {})
end

local function global_mapping(key)
  return vim.iter(vim.api.nvim_get_keymap("n")):find(function(mapping)
    return vim.keycode(mapping.lhs) == vim.keycode(key)
  end)
end

local function borrow(name, key)
  local before, elsewhere = global_mapping(key), key
  if
    not ONLY_ON_A_HUNK[name] and (before or vim.fn.mapcheck(key, "n") ~= "" and vim.fn.maparg(key, "n") == "")
  then
    return
  elseif before then
    elsewhere = ("<Plug>(ghostline-not-%s)"):format(name)
    local alias = vim.tbl_extend("force", before, { lhs = elsewhere, lhsraw = vim.keycode(elsewhere) })
    alias.lhsrawalt = nil
    vim.fn.mapset("n", false, alias)
  end
  vim.keymap.set("n", key, function()
    return (not ONLY_ON_A_HUNK[name] or marks.at_cursor()) and ("<Cmd>Ghostline %s<CR>"):format(name)
      or elsewhere
  end, { expr = true, desc = "Ghostline: " .. name })
  borrowed[name] = { key = key, before = before }
end

local function give_back(name)
  local key, before = borrowed[name].key, borrowed[name].before
  borrowed[name] = nil
  if (global_mapping(key) or {}).desc == "Ghostline: " .. name then
    vim.keymap.del("n", key)
    return before and vim.fn.mapset("n", false, before)
  end
end

--- The first of a few rows from `row` that has room for `text` at its end, or else `row`.
local function with_room(row, text)
  local window = vim.fn.getwininfo(vim.fn.win_getid())[1]
  local room = window.width
    - window.textoff
    - vim.iter(text):fold(0, function(width, piece)
      return width + vim.api.nvim_strwidth(piece[1])
    end)
  for index, line in ipairs(vim.api.nvim_buf_get_lines(0, row, row + HINT_ROWS, false)) do
    if vim.fn.strdisplaywidth(line) < room then
      return row + index - 1
    end
  end
  return row
end

--- Name the keys beside the hunk at the cursor, but not while the user types.
function M.hint()
  if vim.api.nvim_buf_is_valid(hinted) then
    vim.api.nvim_buf_clear_namespace(hinted, namespace, 0, -1)
  end
  local row, text = vim.fn.mode() == "n" and marks.at_cursor(), {}
  for _, hint in ipairs(row and HINTS or {}) do
    local key = borrowed[hint[1]] and borrowed[hint[1]].key
    vim.list_extend(
      text,
      key and { { "  " .. key, "GhostlineKey" }, { " " .. hint[2], "GhostlineMuted" } } or {}
    )
  end
  marks.reveal()
  if #text > 0 then
    hinted = vim.api.nvim_get_current_buf()
    vim.api.nvim_buf_set_extmark(
      0,
      namespace,
      with_room(row, text),
      0,
      { virt_text = text, hl_mode = "combine" }
    )
  end
end

---@param pending boolean Whether any hunk is.
function M.set(pending)
  for name, key in pairs(chosen) do
    if pending and key and not borrowed[name] then
      borrow(name, key)
    elseif not pending and borrowed[name] and name ~= "take-back" then -- The last decision can be wrong too.
      give_back(name)
    end
  end
  local group = vim.api.nvim_create_augroup("ghostline.hunks", {})
  if pending then
    vim.api.nvim_create_autocmd(
      { "CursorMoved", "ModeChanged", "BufEnter" },
      { group = group, callback = M.hint }
    )
  end
  M.hint()
end

return M
