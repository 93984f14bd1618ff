--- The public Lua interface. See `:help ghostline-lua`.
local M = {}

---@class ghostline.Options
---@field cmd? string[] The server's command line. By default `ghostline-lsp`, wherever it is installed.
---@field settings? table<string, any> The server's settings, such as `model` and `approval`.
---@field keys? false|table<string, string|false> The keys for pending hunks and suggestions, by command.

--- Attach Ghostline to every file, open already or later.
---@param options? ghostline.Options
function M.setup(options)
  options = options or {}
  vim.validate("cmd", options.cmd, "table", true, 'a list such as { "ghostline-lsp" }')
  vim.validate("settings", options.settings, "table", true)
  vim.validate("keys", options.keys or nil, "table", true, "a table, or false")
  for key in pairs(options) do
    if key ~= "cmd" and key ~= "settings" and key ~= "keys" then
      error(
        ("ghostline.setup() takes `cmd`, `keys` and `settings`. Does `%s` belong in `settings`?"):format(key),
        2
      )
    end
  end
  vim.cmd.runtime("plugin/ghostline.lua") -- Some plugin managers turn 'loadplugins' off.
  require("ghostline.server").configure(options.cmd, options.settings)
  require("ghostline.hunks.keys").configure(require("ghostline.suggestions.keys").configure(options.keys))
  require("ghostline.buffers").watch()
end

--- Send a prompt or a slash command in the current chat, with the active file and cursor.
---@param prompt string
---@param options? { mode?: "agent"|"ask"|"plan"|"edit", queue?: boolean }
function M.ask(prompt, options)
  vim.validate("prompt", prompt, "string")
  options = options or {}
  require("ghostline.chat").ask(prompt, { mode = options.mode, queue = options.queue })
end

--- Text for a status line. Empty while no server runs.
---@return string
function M.status()
  return require("ghostline.status").text()
end

return M
