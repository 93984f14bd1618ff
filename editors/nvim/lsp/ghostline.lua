local buffers = require("ghostline.buffers")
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
        events = true,
        questions = true,
        secrets = true,
        sync = true,
        save = true,
        diagnostics = true,
      },
    },
  },
  handlers = require("ghostline.handlers"),
  root_dir = function(buf, on_dir)
    if buffers.is_file(buf) and server.may_start() then
      on_dir(server.project_of(buf))
    end
  end,
  -- One server sees every buffer, whichever project it is from.
  reuse_client = function(client)
    return client.name == "ghostline" and not client:is_stopped()
  end,
  on_init = function(client)
    -- The prompt has its own completion. With this one, Neovim would take over every buffer's 'omnifunc'.
    client.server_capabilities.completionProvider = nil
    require("ghostline.highlights").install()
    require("ghostline.status").install()
    buffers.watch()
    require("ghostline.diagnostics").watch(client)
    server.on_ready(client)
  end,
}
