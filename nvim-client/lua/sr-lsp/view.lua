-- The review's tab: the buffer and the proposal in diff mode, above a panel that lists the hunks.

local panel = require("sr-lsp.panel")
local server = require("sr-lsp.server")

local api = vim.api
local M = {}

local text_marks = api.nvim_create_namespace("sr-lsp.text")
local hunk_marks = api.nvim_create_namespace("sr-lsp.hunk")
-- Not a colour, which the diff's own would cover.
api.nvim_set_hl(0, "SelfRefineHunk", { reverse = true, default = true })

---@class sr-lsp.View
---@field review sr-lsp.Review
---@field tab integer
---@field source_window integer
---@field proposal_window integer
---@field panel_window integer
---@field proposal integer
---@field panel integer
---@field hunks table<integer, table> By their line in the panel.

---@type table<string, sr-lsp.View>
local views = {}

local function scratch()
  local buffer = api.nvim_create_buf(false, true)
  vim.bo[buffer].bufhidden = "wipe"
  return buffer
end

local function set_lines(buffer, lines)
  if not vim.deep_equal(lines, api.nvim_buf_get_lines(buffer, 0, -1, false)) then
    vim.bo[buffer].modifiable = true
    api.nvim_buf_set_lines(buffer, 0, -1, false, lines)
  end
  vim.bo[buffer].modifiable = false
end

---A position of the protocol in the proposal, as a row and a byte column.
local function in_bytes(view, position)
  local client = vim.lsp.get_client_by_id(view.review.client_id)
  local row = math.min(position.line, api.nvim_buf_line_count(view.proposal) - 1)
  local line = api.nvim_buf_get_lines(view.proposal, row, row + 1, true)[1]
  local column = row < position.line and #line or position.character
  return row, vim.str_byteindex(line, client and client.offset_encoding or "utf-16", column, false)
end

---In the panel, the hunk of the cursor's line. In the proposal, the nearest one.
local function current_hunk(view)
  local row, column = unpack(api.nvim_win_get_cursor(0))
  if api.nvim_get_current_win() ~= view.proposal_window then
    return view.hunks[api.nvim_win_get_cursor(view.panel_window)[1]]
  end
  local nearest, least = nil, math.huge
  for _, hunk in pairs(view.hunks) do
    for _, range in ipairs(hunk.ranges) do
      local first, start = in_bytes(view, range.start)
      local last, finish = in_bytes(view, range["end"])
      local rows = math.max(first + 1 - row, row - last - 1, 0)
      local distance = 1000 * rows + (first == last and math.max(start - column, column - finish, 0) or 0)
      if distance < least then
        nearest, least = hunk, distance
      end
    end
  end
  return nearest
end

local function jump_to(view, hunk)
  if hunk.ranges[1] then
    local row, column = in_bytes(view, hunk.ranges[1].start)
    api.nvim_win_set_cursor(view.proposal_window, { row + 1, column })
    -- Windows only scroll together when the current one moves.
    api.nvim_win_call(view.proposal_window, vim.cmd.syncbind)
  end
end

local function highlight_hunk(view)
  api.nvim_buf_clear_namespace(view.proposal, hunk_marks, 0, -1)
  local hunk = current_hunk(view)
  for _, range in ipairs(hunk and hunk.ranges or {}) do
    local row, column = in_bytes(view, range.start)
    local end_row, end_col = in_bytes(view, range["end"])
    local options = { end_row = end_row, end_col = end_col, hl_group = "SelfRefineHunk" }
    api.nvim_buf_set_extmark(view.proposal, hunk_marks, row, column, options)
  end
  if hunk and api.nvim_get_current_win() == view.panel_window then
    jump_to(view, hunk)
  end
end

local function draw(view)
  local review = view.review
  if review.proposal then
    set_lines(view.proposal, vim.split(review.proposal.text:gsub("\r\n?", "\n"):gsub("\n$", ""), "\n"))
  end
  local lines, texts = nil, {}
  lines, view.hunks = panel.render(review)
  for row, pieces in ipairs(lines) do
    texts[row] = vim.iter(pieces):fold("", function(text, piece)
      return text .. piece[1]
    end)
  end
  set_lines(view.panel, texts)
  api.nvim_buf_clear_namespace(view.panel, text_marks, 0, -1)
  for row, pieces in ipairs(lines) do
    local column = 0
    for _, piece in ipairs(pieces) do
      local options = { end_col = column + #piece[1], hl_group = piece[2] }
      api.nvim_buf_set_extmark(view.panel, text_marks, row - 1, column, options)
      column = options.end_col
    end
  end
  local label = review.proposal and review.proposal.label or review.state
  vim.wo[view.proposal_window][0].statusline = (" Proposal for %s: %s"):format(review.name, label)
  local row = api.nvim_win_get_cursor(view.panel_window)[1]
  if not view.hunks[row] and next(view.hunks) then
    local rows = vim.tbl_keys(view.hunks)
    row = math.max(math.min(row, math.max(unpack(rows))), math.min(unpack(rows)))
    api.nvim_win_set_cursor(view.panel_window, { row, 0 })
  end
  highlight_hunk(view)
end

local function set_keys(view)
  local function send(name, argument)
    argument.run = view.review.run
    server.execute(view.review.client_id, name, argument)
  end
  local function settle_hunk(name)
    local hunk = current_hunk(view)
    return hunk and send(name, { hunks = { hunk.number } })
  end
  local function step_hunk(by)
    local current = current_hunk(view)
    for row, hunk in pairs(view.hunks) do
      if hunk == current and view.hunks[row + by] then
        api.nvim_win_set_cursor(view.panel_window, { row + by, 0 })
        return jump_to(view, view.hunks[row + by])
      end
    end
  end
  local function step_iteration(by)
    local iterations, proposal = view.review.iterations, view.review.proposal
    for index = (proposal and proposal.iteration or 0) + 1 + by, by > 0 and #iterations or 1, by do
      if iterations[index].passing then
        return send("pick", { iteration = iterations[index].number })
      end
    end
    server.say(("no %s iteration passed its checks."):format(by > 0 and "later" or "earlier"))
  end
  local keys = {
    a = { "Accept the hunk", settle_hunk, "accept" },
    r = { "Reject the hunk", settle_hunk, "reject" },
    A = { "Accept the rest", send, "accept" },
    R = { "Reject the rest", send, "reject" },
    i = { "Refine again, with an instruction", send, "again" },
    q = { "Leave the proposal open", M.close, view.review.run },
    ["]h"] = { "Next hunk", step_hunk, 1 },
    ["[h"] = { "Previous hunk", step_hunk, -1 },
    ["]i"] = { "Next iteration", step_iteration, 1 },
    ["[i"] = { "Previous iteration", step_iteration, -1 },
  }
  for _, buffer in ipairs({ view.proposal, view.panel }) do
    for key, entry in pairs(keys) do
      local description, action, argument = unpack(entry)
      vim.keymap.set("n", key, function()
        action(argument, {})
      end, { buffer = buffer, desc = description, nowait = true })
    end
  end
end

---@param review sr-lsp.Review
local function create(review)
  local view = { review = review, proposal = scratch(), panel = scratch() }
  vim.cmd("tab sbuffer " .. review.buffer)
  view.tab, view.source_window = api.nvim_get_current_tabpage(), api.nvim_get_current_win()
  vim.cmd.diffthis()
  view.proposal_window = api.nvim_open_win(view.proposal, true, { split = "right" })
  vim.bo.filetype = vim.bo[review.buffer].filetype
  vim.cmd.diffthis()
  local height = math.min(12, math.floor(vim.o.lines / 3))
  view.panel_window = api.nvim_open_win(view.panel, true, { split = "below", win = -1, height = height })
  api.nvim_buf_set_name(view.panel, ("Self-Refine %s (%d)"):format(review.name, view.panel))
  vim.cmd("diffoff | setlocal nonumber norelativenumber signcolumn=no foldcolumn=0")
  vim.cmd("setlocal wrap linebreak breakindent breakindentopt=shift:11 cursorline filetype=sr-lsp")
  vim.wo[0][0].statusline = " " .. panel.KEYS
  return view
end

---@param review sr-lsp.Review
function M.open(review)
  if views[review.run] then
    return api.nvim_set_current_tabpage(views[review.run].tab)
  end
  local view = create(review)
  views[review.run] = view
  draw(view)
  set_keys(view)
  for _, buffer in ipairs({ view.proposal, view.panel }) do
    api.nvim_create_autocmd("CursorMoved", {
      buffer = buffer,
      callback = function()
        highlight_hunk(view)
      end,
    })
    api.nvim_create_autocmd("BufWipeout", {
      buffer = buffer,
      callback = vim.schedule_wrap(function()
        return views[review.run] == view and M.close(review.run)
      end),
    })
  end
end

---@param review sr-lsp.Review
function M.update(review)
  local view = views[review.run]
  if view and api.nvim_win_is_valid(view.proposal_window) and api.nvim_win_is_valid(view.panel_window) then
    view.review = review
    draw(view)
  end
end

---@param run string
function M.close(run)
  local view, was_current = views[run], M.current_run() == run
  views[run] = nil
  if not view then
    return
  end
  if was_current and vim.fn.tabpagenr("#") > 0 then
    vim.cmd("tabnext #")
  end
  if api.nvim_win_is_valid(view.source_window) then
    vim.fn.win_execute(view.source_window, "diffoff")
  end
  for _, window in ipairs({ view.panel_window, view.proposal_window, view.source_window }) do
    -- Neovim refuses to close its last window, which then stays as an ordinary one.
    pcall(api.nvim_win_hide, window)
  end
end

---@return string? run The one whose tab is the current tab.
function M.current_run()
  for run, view in pairs(views) do
    if view.tab == api.nvim_get_current_tabpage() then
      return run
    end
  end
end

return M
