--- Makes one of the panel's two buffers, with the keys that they share.
return function(name)
  name = "ghostline://" .. name
  -- `:bdelete` and a restored session both leave an empty buffer of this name.
  if vim.fn.bufexists(name) == 1 then
    vim.api.nvim_buf_delete(vim.fn.bufadd(name), { force = true })
  end
  local buf = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_name(buf, name)
  vim.keymap.set("n", "q", "<Cmd>Ghostline toggle<CR>", { buffer = buf, nowait = true })
  vim.keymap.set("n", "<C-c>", "<Cmd>Ghostline stop<CR>", { buffer = buf })
  vim.keymap.set("n", "g?", "<Cmd>help ghostline-chat<CR>", { buffer = buf })
  return buf
end
