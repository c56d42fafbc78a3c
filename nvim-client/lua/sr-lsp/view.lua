-- The review's tab: the buffer and the proposal in diff mode, above a panel that lists the hunks.

local panel = require("sr-lsp.panel")

local api = vim.api
local M = {}

local text_marks = api.nvim_create_namespace("sr-lsp.text")
local hunk_marks = api.nvim_create_namespace("sr-lsp.hunk")
local unchecked_marks = api.nvim_create_namespace("sr-lsp.unchecked")
vim.diagnostic.config({ virtual_text = true, signs = true }, unchecked_marks)

local SIDE_BY_SIDE_COLUMNS = 100

local function set_highlights()
  for name, look in pairs({
    -- Not a colour, which the diff's own would cover.
    Hunk = { reverse = true },
    MainKey = { reverse = true, bold = true },
    Headline = { link = "Title" },
    Checked = { link = "DiagnosticOk" },
    Unchecked = { link = "DiagnosticWarn" },
    Rejected = { link = "DiagnosticDeprecated" },
    Before = { link = "Comment" },
    After = { link = "DiagnosticOk" },
  }) do
    api.nvim_set_hl(0, "SelfRefine" .. name, vim.tbl_extend("force", look, { default = true }))
  end
end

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
---@param view sr-lsp.View
function M.current_hunk(view)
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
  local hunk = M.current_hunk(view)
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

---Moves both cursors to the next or the previous hunk, if there is one.
---@param view sr-lsp.View
---@param by 1|-1
---@param only_open? boolean
function M.step(view, by, only_open)
  local from, current = api.nvim_win_get_cursor(view.panel_window)[1], M.current_hunk(view)
  for row, hunk in pairs(view.hunks) do
    from = hunk == current and row or from
  end
  for row = from + by, by > 0 and api.nvim_buf_line_count(view.panel) or 1, by do
    local hunk = view.hunks[row]
    if hunk and not (hunk.is_rejected and (only_open or api.nvim_get_current_win() ~= view.panel_window)) then
      api.nvim_win_set_cursor(view.panel_window, { row, 0 })
      return jump_to(view, hunk)
    end
  end
end

local function mark_unchecked(view)
  local marks, proposal = {}, view.review.proposal
  for index, range in ipairs(proposal and proposal.unchecked or {}) do
    local mark = { message = "No check covered this", severity = vim.diagnostic.severity.WARN, source = "sr-lsp" }
    mark.lnum, mark.col = in_bytes(view, range.start)
    mark.end_lnum, mark.end_col = in_bytes(view, range["end"])
    marks[index] = mark
  end
  vim.diagnostic.set(unchecked_marks, view.proposal, marks)
end

---The row of that hunk if it is still listed, and else of the nearest open one.
local function row_for(view, hunk, was_at)
  local best, least = was_at, math.huge
  for row, each in pairs(view.hunks) do
    local is_same = hunk and each.number == hunk.number and each.is_rejected == hunk.is_rejected
    local distance = is_same and -1 or math.abs(row - was_at - 0.1) + (each.is_rejected and 1000 or 0)
    if distance < least then
      best, least = row, distance
    end
  end
  return math.min(best, api.nvim_buf_line_count(view.panel))
end

local function draw(view)
  local review, was_at = view.review, api.nvim_win_get_cursor(view.panel_window)[1]
  local was_on = view.hunks[was_at]
  if review.proposal then
    set_lines(view.proposal, vim.split(review.proposal.text:gsub("\r\n?", "\n"):gsub("\n$", ""), "\n"))
  end
  mark_unchecked(view)
  local lines, texts = nil, {}
  lines, view.hunks = panel.render(review, api.nvim_win_get_width(view.panel_window))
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
  local title = (" Proposal for %s: %s"):format(review.name, review.proposal and review.proposal.label or review.state)
  vim.wo[view.proposal_window][0].statusline = title:gsub("%%", "%%%%") .. "%<"
  vim.wo[view.panel_window][0].winbar = panel.keys(review)
  api.nvim_win_set_cursor(view.panel_window, { row_for(view, was_on, was_at), 0 })
  highlight_hunk(view)
end

---@param review sr-lsp.Review
local function create(review)
  local view = { review = review, proposal = scratch(), panel = scratch(), hunks = {} }
  set_highlights()
  vim.cmd("tab sbuffer " .. review.buffer)
  view.tab, view.source_window = api.nvim_get_current_tabpage(), api.nvim_get_current_win()
  vim.cmd.diffthis()
  local side = vim.o.columns >= SIDE_BY_SIDE_COLUMNS and "right" or "below"
  view.proposal_window = api.nvim_open_win(view.proposal, true, { split = side })
  vim.bo.filetype = vim.bo[review.buffer].filetype
  vim.cmd.diffthis()
  view.panel_window = api.nvim_open_win(view.panel, true, { split = "below", win = -1 })
  api.nvim_buf_set_name(view.panel, ("Self-Refine %s (%d)"):format(review.name, view.panel))
  vim.cmd("diffoff | setlocal nonumber norelativenumber signcolumn=no foldcolumn=0")
  vim.cmd("setlocal wrap linebreak breakindent breakindentopt=shift:2 cursorline winfixheight nospell nolist scrolloff=0 filetype=sr-lsp")
  vim.wo[0][0].statusline = panel.MORE_KEYS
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
  local height = api.nvim_win_text_height(view.panel_window, {}).all + 1
  api.nvim_win_set_height(view.panel_window, math.min(height, math.floor(vim.o.lines * 0.45)))
  vim.cmd("wincmd =")
  vim.fn.winrestview({ topline = 1 })
  require("sr-lsp.keys").set(view)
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

-- Fit the charts to the windows' new width.
api.nvim_create_autocmd("VimResized", {
  group = api.nvim_create_augroup("sr-lsp.view", {}),
  callback = function()
    for _, view in pairs(views) do
      M.update(view.review)
    end
  end,
})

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
