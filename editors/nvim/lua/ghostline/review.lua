--- A change to one file in Neovim's diff mode, in a tab page of its own, decided hunk by hunk.
local bar = require("ghostline.bar")
local pending = require("ghostline.pending")
local server = require("ghostline.server")

local M = {}

local namespace = vim.api.nvim_create_namespace("ghostline.review")

local WORDS = {
  proposed = { accept = "accept", reject = "reject", accepted = "accepted", rejected = "rejected" },
  applied = { accept = "keep", reject = "revert", accepted = "kept", rejected = "to revert" },
}
local SIDES = { old = "before", new = "after" }
local COLOURS = {
  old = "DiffAdd:GhostlineOldLine,DiffChange:GhostlineOldLine,DiffText:GhostlineOldText,DiffTextAdd:GhostlineOldText",
  new = "DiffAdd:GhostlineNewLine,DiffChange:GhostlineNewLine,DiffText:GhostlineNewText,DiffTextAdd:GhostlineNewText",
}

local Review = {}
Review.__index = Review

--- The rows of a hunk on one side. Where that side is empty, the row that follows.
function Review:rows(index, side)
  local hunk, last_row = self.request.hunks[index], vim.api.nvim_buf_line_count(self.buffers[side])
  local first = math.min(hunk[side .. "Start"] + 1, last_row)
  return first, math.min(first + math.max(hunk[side .. "Count"] - 1, 0), last_row)
end

function Review:side()
  return vim.api.nvim_get_current_buf() == self.buffers.old and "old" or "new"
end

function Review:draw()
  local hunks, words, decided = self.request.hunks, self.words, 0
  vim.api.nvim_buf_clear_namespace(self.buffers.new, namespace, 0, -1)
  for index in ipairs(hunks) do
    local state, look = self.states[index], { "", "GhostlineMuted" }
    if state and state.verdict ~= "open" then
      decided = decided + 1
      look = state.verdict == "accepted" and { " ✓ " .. words.accepted, "GhostlineOk" }
        or {
          " ✗ " .. words.rejected .. (state.reason ~= "" and ": " .. state.reason or ""),
          "GhostlineError",
        }
    elseif index == self.current then
      look = { " ◀", "GhostlineWarning" }
    end
    local first, last = self:rows(index, "new")
    vim.api.nvim_buf_set_extmark(self.buffers.new, namespace, first - 1, 0, {
      end_row = last - 1,
      sign_text = index == self.current and "▌" or "▏",
      sign_hl_group = look[2],
      virt_text = { { (" %d/%d%s "):format(index, #hunks, look[1]), look[2] } },
      virt_text_pos = "eol_right_align",
    })
  end
  local progress = ("%d of %d decided "):format(decided, #hunks)
  for _, win in ipairs(vim.fn.win_findbuf(self.buffers.new)) do
    vim.wo[win][0].winbar = bar.text(" " .. pending.title(self.request), "GhostlineTitle")
      .. "%="
      .. bar.text(progress, "GhostlineMuted")
  end
end

function Review:go_to(index)
  if self.request.hunks[index] then
    self.current = index
    vim.fn.cursor(self:rows(index, self:side()), 1)
    vim.cmd("normal! zv")
  end
  self:draw()
end

--- The keys act on the hunk nearest the cursor.
function Review:track_cursor()
  local function distance(index)
    local first, last = self:rows(index, self:side())
    return math.max(first - vim.fn.line("."), vim.fn.line(".") - last, 0)
  end
  for index in ipairs(self.request.hunks) do
    if distance(index) < distance(self.current) then
      self.current = index
    end
  end
end

--- The server moves on to the next open hunk, and closes the review after the last.
function Review:decide(verdict, options)
  options = options or { hunk = self.current - 1 }
  require("ghostline.projects").show(self.request.project) -- Its tab may have stayed open.
  server.execute_now("decide", vim.tbl_extend("error", { id = self.request.id, verdict = verdict }, options))
end

function Review:on_decided(params)
  self.states, self.current = params.hunks, params.next + 1
  if self.buffers and self.buffers[self:side()] == vim.api.nvim_get_current_buf() then
    self:go_to(self.current)
  end
end

function Review:reject_with_reason()
  vim.ui.input({ prompt = "Reject because: " }, function(reason)
    if reason and self.buffers then
      self:decide("reject", { hunk = self.current - 1, reason = reason })
    end
  end)
end

function Review:step(direction)
  self:go_to(self.current + direction)
end

---@return boolean? focused Whether the user was in it.
function Review:close()
  local buffers = self.buffers
  if not buffers then
    return
  end
  self.buffers = nil
  local focused = vim.list_contains(vim.tbl_values(buffers), vim.api.nvim_get_current_buf())
  for _, buf in pairs(buffers) do
    pcall(vim.api.nvim_buf_delete, buf, { force = true })
  end
  if focused then
    vim.fn.win_gotoid(self.origin)
  end
  return focused
end

local KEYS = {
  a = { Review.decide, "accept" },
  r = { Review.decide, "reject" },
  c = { Review.reject_with_reason },
  A = { Review.decide, "accept", {} },
  R = { Review.decide, "reject", {} },
  gA = { Review.decide, "accept", { rest = true } },
  u = { Review.decide, "reopen", {} },
  ["]c"] = { Review.step, 1 },
  ["[c"] = { Review.step, -1 },
  ["<Tab>"] = { Review.step, 1 },
  ["<S-Tab>"] = { Review.step, -1 },
  q = { Review.close },
}

function Review:create_buffer(side, text)
  local buf, path = vim.api.nvim_create_buf(false, true), vim.uri_to_fname(self.request.uri)
  local lines = vim.split(text:gsub("\r\n", "\n"):gsub("\n$", ""), "\n")
  vim.api.nvim_buf_set_lines(buf, 0, -1, false, lines)
  pcall(vim.api.nvim_buf_set_name, buf, ("%s (%s)"):format(vim.fs.basename(path), SIDES[side]))
  vim.bo[buf].modifiable, vim.bo[buf].bufhidden = false, "wipe"
  -- Colours without 'filetype', which would bring language servers and file-type mappings.
  local filetype = vim.filetype.match({ filename = path, contents = lines }) or ""
  if not pcall(vim.treesitter.start, buf, vim.treesitter.language.get_lang(filetype)) then
    vim.bo[buf].syntax = filetype
  end
  for key, action in pairs(KEYS) do
    local function act()
      self:track_cursor()
      action[1](self, unpack(action, 2))
    end
    vim.keymap.set("n", key, key == "q" and act or pending.guarded(act), { buffer = buf, nowait = true })
  end
  vim.keymap.set("n", "g?", "<Cmd>help ghostline-review<CR>", { buffer = buf })
  vim.api.nvim_create_autocmd("CursorMoved", {
    buffer = buf,
    callback = function()
      if self.buffers then
        self:track_cursor()
        self:draw()
      end
    end,
  })
  vim.api.nvim_create_autocmd("BufWipeout", {
    buffer = buf,
    callback = vim.schedule_wrap(function()
      if self.buffers and self.buffers[side] == buf then
        self:close()
      end
    end),
  })
  return buf
end

local function enter_diff_mode(side)
  vim.cmd.diffthis()
  local options = vim.wo[0][0]
  options.winhighlight = COLOURS[side] .. ",DiffDelete:NonText"
  options.number, options.foldcolumn, options.signcolumn = true, "0", side == "new" and "yes" or "no"
  options.statusline = " %f%=%l,%c "
end

--- Neovim makes no folds in Insert mode, and only those of the current window when it ends.
function Review:fold_after_insert_mode()
  vim.api.nvim_create_autocmd("InsertLeave", {
    once = true,
    callback = vim.schedule_wrap(function()
      for _, win in ipairs(self.buffers and vim.fn.win_findbuf(self.buffers.old) or {}) do
        vim.fn.win_execute(win, "normal! zX")
      end
    end),
  })
end

function Review:open()
  local was_inserting = vim.fn.mode() == "i"
  vim.cmd.stopinsert()
  if self.buffers then
    return vim.fn.win_gotoid(vim.fn.win_findbuf(self.buffers.new)[1])
  end
  self.origin = vim.api.nvim_get_current_win()
  local buffers = {
    old = self:create_buffer("old", self.request.before),
    new = self:create_buffer("new", self.request.after),
  }
  vim.cmd("tab sbuffer " .. buffers.old)
  enter_diff_mode("old")
  vim.wo[0][0].winbar = bar.keys({
    { "a", self.words.accept },
    { "r", self.words.reject },
    { "c", "say why" },
    { "A", self.words.accept .. " all" },
    { "q", "later" },
    { "g?", "more" },
  })
  vim.api.nvim_open_win(buffers.new, true, { split = "right" })
  enter_diff_mode("new")
  self.buffers = buffers
  self:go_to(self.current)
  if was_inserting then
    self:fold_after_insert_mode()
  end
end

function M.new(request)
  local words = request.applied and WORDS.applied or WORDS.proposed
  return setmetatable({ request = request, words = words, states = {}, current = 1 }, Review)
end

return M
