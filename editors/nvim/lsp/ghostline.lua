local buffers = require("ghostline.buffers")
local projects = require("ghostline.projects")
local server = require("ghostline.server")

---@type vim.lsp.Config
return {
  cmd = server.spawn,
  capabilities = {
    general = { positionEncodings = { "utf-16" } },
    experimental = {
      ghostline = {
        items = true,
        hunks = true,
        suggestions = true,
        events = true,
        questions = true,
        secrets = true,
        sync = true,
        save = true,
        diagnostics = true,
        relay = true,
      },
    },
  },
  handlers = require("ghostline.handlers"),
  root_dir = function(buf, on_dir)
    if buffers.is_file(buf) and server.may_start(buf) then
      local client = projects.serving(buf)[1]
      on_dir(client and client.root_dir or projects.current.root)
    end
  end,
  reuse_client = function(client, config)
    -- A `root_dir` function of the user's own starts no second server.
    local fits = client.root_dir == config.root_dir or not projects.all[config.root_dir]
    return client.name == "ghostline" and not client:is_stopped() and fits
  end,
  on_init = function(client)
    -- The prompt has its own completion. With this one, Neovim would take over every buffer's 'omnifunc'.
    client.server_capabilities.completionProvider = nil
    require("ghostline.highlights").install()
    require("ghostline.status").install()
    buffers.watch()
    buffers.hand_over(client)
    require("ghostline.diagnostics").watch(client)
    server.on_ready(client)
  end,
}
