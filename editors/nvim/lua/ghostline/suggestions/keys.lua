--- Keys that are borrowed in one buffer for as long as a suggestion is shown.
local M = {}

--- By the `<Plug>(ghostline-NAME)` that each stands for.
M.DEFAULTS = {
  complete = "<Tab>",
  ["complete-word"] = "<M-Right>",
  ["complete-line"] = "<M-Down>",
  ["complete-dismiss"] = "<C-]>",
  ["next-edit-go"] = "<M-g>",
  ["next-edit-take"] = "<M-t>",
  ["next-edit-dismiss"] = "<M-d>",
}
M.chosen = M.DEFAULTS

--- Takes its own names from the `keys` of setup(), and returns the others.
---@param keys? false|table<string, string|false>
function M.configure(keys)
  M.chosen = keys == false and {} or vim.deepcopy(M.DEFAULTS)
  local others = keys and {}
  for name, key in pairs(keys or {}) do
    (M.DEFAULTS[name] and M.chosen or others)[name] = key
  end
  return others
end

--- An action that returns false must have given the keys back. The key then does what it did before.
---@param actions table<string, fun(): boolean?>
---@return fun() give_back
function M.borrow(modes, actions)
  local buf, borrowed = vim.api.nvim_get_current_buf(), {}
  for name, action in pairs(actions) do
    local key = M.chosen[name]
    for _, mode in ipairs(key and modes or {}) do
      table.insert(borrowed, { mode = mode, key = key, before = vim.fn.maparg(key, mode, false, true) })
      vim.keymap.set(mode, key, function()
        if action() == false then
          vim.api.nvim_feedkeys(vim.keycode(key), "im", false)
        end
      end, { buffer = buf, desc = "Ghostline: " .. name })
    end
  end
  return function()
    for _, each in ipairs(vim.api.nvim_buf_is_valid(buf) and borrowed or {}) do
      pcall(vim.keymap.del, each.mode, each.key, { buffer = buf })
      if each.before.buffer == 1 then
        vim.api.nvim_buf_call(buf, function()
          vim.fn.mapset(each.before)
        end)
      end
    end
  end
end

return M
