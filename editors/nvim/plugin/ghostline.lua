if vim.g.loaded_ghostline then
  return
end
vim.g.loaded_ghostline = true

if vim.fn.has("nvim-0.11") == 0 then
  vim.notify("Ghostline needs Neovim 0.11 or later.", vim.log.levels.WARN)
  return
end

vim.api.nvim_create_user_command("Ghostline", function(call)
  require("ghostline.commands").run(call)
end, {
  nargs = "*",
  range = true,
  desc = "Talk to the Ghostline coding agent",
  complete = function(_, line, column)
    return require("ghostline.commands").complete(line:sub(1, column))
  end,
})

local mapped = "ask edit toggle review accept reject stop new sessions model mode approval undo redo menu"
  .. " keep-hunk reject-hunk reject-why keep-file reject-file keep-all reject-all take-back"
  .. " retry next previous comment hunks finish pause"
for name in mapped:gmatch("%S+") do
  local plug, options = ("<Plug>(ghostline-%s)"):format(name), { silent = true, desc = "Ghostline: " .. name }
  vim.keymap.set("n", plug, function()
    require("ghostline.commands").press(name)
  end, options)
  if name == "ask" or name == "edit" then
    vim.keymap.set("x", plug, (":Ghostline %s<CR>"):format(name), options)
  end
end

local suggesting = "complete complete-word complete-line complete-dismiss"
  .. " next-edit-go next-edit-take next-edit-dismiss"
for name in suggesting:gmatch("%S+") do
  vim.keymap.set({ "n", "i" }, ("<Plug>(ghostline-%s)"):format(name), function()
    require("ghostline.suggestions").press(name)
  end, { desc = "Ghostline: " .. name })
end
