--- Highlights one reply as Markdown. Each is parsed alone, so an open fence cannot colour what follows it.
local tables = require("ghostline.chat.tables")

local M = {}

local UNCOLOURED = { spell = true, nospell = true, conceal = true }
-- A link's address is not among these: the reader should see where it leads.
local HIDDEN = { emphasis_delimiter = true, code_span_delimiter = true, fenced_code_block_delimiter = true }

local function mark(rows, node, options)
  local first_row, first_column, last_row, last_column = node:range()
  for index = first_row, math.min(last_row, #rows - 1) do
    local from = index == first_row and first_column or 0
    local to = index == last_row and last_column or #rows[index + 1].text
    if from < to or (options.line_hl_group and index < last_row) then
      table.insert(rows[index + 1].marks, { from, vim.tbl_extend("error", { end_col = to }, options) })
    end
  end
end

local function highlight(rows, text, tree, language)
  local query = vim.treesitter.query.get(language, "highlights")
  if not query then
    return
  end
  for id, node, metadata in query:iter_captures(tree:root(), text) do
    local name, kind = query.captures[id], node:type()
    if metadata.conceal and HIDDEN[kind] then
      mark(rows, node, { conceal = "" })
    elseif name == "markup.raw.block" then
      local code = kind == "fenced_code_block" or kind == "indented_code_block"
      mark(rows, node, code and { line_hl_group = "GhostlineCode" } or { hl_group = "GhostlineMuted" })
    elseif not UNCOLOURED[name] and not vim.startswith(name, "_") then
      mark(rows, node, { hl_group = ("@%s.%s"):format(name, language) })
    end
  end
end

---@return ghostline.Row[]
function M.rows(text)
  local lines = vim.split(text, "\r?\n", { trimempty = true })
  local rows = vim.tbl_map(function(line)
    return { text = line, marks = {} }
  end, lines)
  text = table.concat(lines, "\n") .. "\n"
  -- Some builds of Neovim come without the parser; the text is then plain.
  local ok, parser = pcall(vim.treesitter.get_string_parser, text, "markdown")
  if ok then
    parser:parse(true)
    parser:for_each_tree(function(tree, language_tree)
      highlight(rows, text, tree, language_tree:lang())
    end)
    tables.align(rows, parser:trees()[1]:root())
  end
  return rows
end

return M
