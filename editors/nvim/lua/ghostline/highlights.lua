local M = {}

local links = {
  GhostlineTitle = "Title",
  GhostlineUser = "Function",
  GhostlinePrompt = "CursorLine",
  GhostlineMuted = "Comment",
  GhostlineSuggestion = "Comment",
  GhostlineCode = "CursorLine",
  GhostlineKey = "Special",
  GhostlineOk = "DiagnosticOk",
  GhostlineBusy = "DiagnosticInfo",
  GhostlineWarning = "DiagnosticWarn",
  GhostlineError = "DiagnosticError",
  GhostlineAdded = "Added",
  GhostlineRemoved = "Removed",
  GhostlineFlash = "GhostlineNewLine",
}

-- Diff mode colours a changed line alike on both sides. These tint the old side red and the new one green.
local tints = {
  GhostlineOldLine = { colour = 0xe5484d, strength = 0.18, cterm = { dark = 52, light = 224 } },
  GhostlineOldText = { colour = 0xe5484d, strength = 0.42, cterm = { dark = 88, light = 217 } },
  GhostlineNewLine = { colour = 0x30a46c, strength = 0.18, cterm = { dark = 22, light = 194 } },
  GhostlineNewText = { colour = 0x30a46c, strength = 0.42, cterm = { dark = 28, light = 157 } },
}

local function blend(background, tint)
  local mixed = 0
  for _, unit in ipairs({ 0x10000, 0x100, 1 }) do
    local from, to = math.floor(background / unit) % 256, math.floor(tint.colour / unit) % 256
    mixed = mixed + math.floor(from + (to - from) * tint.strength) * unit
  end
  return mixed
end

local blended = {} ---@type table<string, integer> The colour that each tint was last given here.

--- Every group is a default, which yields to the user's own.
local function define()
  for name, link in pairs(links) do
    vim.api.nvim_set_hl(0, name, { link = link, default = true })
  end
  local shade = vim.o.background
  local background = vim.api.nvim_get_hl(0, { name = "Normal" }).bg
    or (shade == "dark" and 0x14161b or 0xffffff)
  for name, tint in pairs(tints) do
    -- A change of 'background' alone clears no group, so one that is still ours is written over.
    local is_ours = blended[name] and vim.api.nvim_get_hl(0, { name = name }).bg == blended[name]
    blended[name] = blend(background, tint)
    vim.api.nvim_set_hl(0, name, { bg = blended[name], ctermbg = tint.cterm[shade], default = not is_ours })
  end
end

function M.install()
  define()
  local group = vim.api.nvim_create_augroup("ghostline.highlights", {})
  vim.api.nvim_create_autocmd("ColorScheme", { group = group, callback = define })
  vim.api.nvim_create_autocmd("OptionSet", { group = group, pattern = "background", callback = define })
end

return M
