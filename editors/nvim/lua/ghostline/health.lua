--- `:checkhealth ghostline`
local server = require("ghostline.server")

local M = {}

local TIMEOUT_MS = 20000

local function check_executable()
  local argv, remedy = server.command()
  if not argv then
    return vim.health.error(remedy)
  end
  local version = vim.list_extend(vim.deepcopy(argv), { "--version" })
  local result = vim.system(version, { env = vim.lsp.config.ghostline.cmd_env }):wait(TIMEOUT_MS)
  if result.code == 0 then
    vim.health.ok(("%s (`%s`)"):format(vim.trim(result.stdout), table.concat(argv, " ")))
  else
    vim.health.error(
      ("`%s` failed:\n%s"):format(table.concat(version, " "), result.stderr),
      "Install it again."
    )
  end
end

local function check_connection()
  local client, status = server.client(), require("ghostline.status").current
  if not client then
    local advice = { 'Call `require("ghostline").setup()` and open a file.', "Run `:Ghostline restart`." }
    return vim.health.warn("The server is not running.", advice)
  end
  vim.health.ok(
    ("Running in %s; buffers attached: %d"):format(client.root_dir, vim.tbl_count(client.attached_buffers))
  )
  if status and status.model then
    vim.health.ok(("Model %s, mode %s, approval %s"):format(status.model, status.mode, status.approval))
  else
    vim.health.warn("No model yet.", "Run `:Ghostline setup`.")
  end
end

function M.check()
  vim.health.start("Ghostline")
  if vim.fn.has("nvim-0.11") == 0 then
    return vim.health.error("Ghostline needs Neovim 0.11 or later.")
  end
  check_executable()
  check_connection()
  vim.health.info("`ghostline-lsp doctor` checks the model, the sandbox and the store.")
end

return M
