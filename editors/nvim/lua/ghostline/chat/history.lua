--- Earlier prompts, brought back by Up and Down.
local M = {}

local sent = {} ---@type string[][]
local index, draft = nil, {}

---@param lines string[]
function M.add(lines)
  if not vim.deep_equal(sent[#sent], lines) then
    table.insert(sent, lines)
  end
  index = nil
end

--- Replace the current buffer's text by an earlier prompt (-1), or a later one (1). After the last comes the draft.
function M.recall(step)
  local wanted = (index or #sent + 1) + step
  if wanted < 1 or wanted > #sent + 1 then
    return
  elseif not index then
    draft = vim.api.nvim_buf_get_lines(0, 0, -1, false)
  end
  index = sent[wanted] and wanted or nil
  vim.api.nvim_buf_set_lines(0, 0, -1, false, sent[wanted] or draft)
  local row = step < 0 and 1 or vim.fn.line("$")
  vim.fn.cursor(row, vim.fn.col({ row, "$" }))
end

--- Within the text, and in the completion menu, the keys move as usual.
function M.map_keys(buf)
  for key, step in pairs({ ["<Up>"] = -1, ["<Down>"] = 1 }) do
    vim.keymap.set({ "n", "i" }, key, function()
      local at_edge = vim.fn.line(".") == (step < 0 and 1 or vim.fn.line("$"))
      return at_edge
          and vim.fn.pumvisible() == 0
          and ("<Cmd>lua require('ghostline.chat.history').recall(%d)<CR>"):format(step)
        or key
    end, { buffer = buf, expr = true })
  end
end

return M
