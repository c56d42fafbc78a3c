-- The runs that are open, as the server last described them.

local quickfix = require("sr-lsp.quickfix")
local server = require("sr-lsp.server")
local view = require("sr-lsp.view")

local M = {}

---@class sr-lsp.Review The `sr-lsp/review` notification, with the fields that are added here.
---@field client_id integer
---@field buffer integer
---@field began_at integer The buffer's version when the run began.

---@type sr-lsp.Review[]
M.open = {}

---A diff must not open under the hands of someone who has gone on working.
---@param review sr-lsp.Review
local function is_waiting(review)
  local is_here = vim.api.nvim_get_current_buf() == review.buffer and vim.fn.mode() == "n"
  return is_here and vim.lsp.util.buf_versions[review.buffer] == review.began_at
end

---@param review table
---@param client_id integer
function M.update(review, client_id)
  for key, value in pairs(review) do
    review[key] = value ~= vim.NIL and value or nil
  end
  local place = #M.open + 1
  for index, each in ipairs(M.open) do
    place = each.run == review.run and index or place
  end
  local before = M.open[place] or { buffer = vim.uri_to_bufnr(review.uri), began_at = review.version }
  review.client_id, review.buffer, review.began_at = client_id, before.buffer, before.began_at
  if review.state == "stale" and review.version ~= vim.lsp.util.buf_versions[review.buffer] then
    -- An accept or an undo reaches the server in steps, and this describes a text between them.
    return
  end
  M.open[place] = review
  quickfix.update(review)
  if review.state == "closed" then
    table.remove(M.open, place)
    return view.close(review.run)
  end
  view.update(review)
  if review.reveal == "asked" or (review.reveal and is_waiting(review)) then
    view.open(review)
  elseif review.reveal and view.current_run() ~= review.run then
    server.say(("a proposal for %s is ready. See :SelfRefine review"):format(review.name))
  end
end

---@param client_id integer
function M.close_all(client_id)
  for _, review in ipairs(vim.list_slice(M.open)) do
    if review.client_id == client_id then
      M.update({ run = review.run, state = "closed" }, client_id)
    end
  end
end

---@param run string
function M.is_open(run)
  return vim.iter(M.open):any(function(review)
    return review.run == run
  end)
end

---In a review's tab, the buffer under review. Elsewhere, the current one.
function M.current_buffer()
  local shown = vim.iter(M.open):find(function(review)
    return review.run == view.current_run()
  end)
  return shown and shown.buffer or vim.api.nvim_get_current_buf()
end

---Brings back a rejected hunk, asking which if there are several.
---@param review sr-lsp.Review
function M.restore(review)
  local function restore(hunk)
    return hunk and server.execute(review.client_id, "restore", { run = review.run, hunks = { hunk.number } })
  end
  local function label(hunk)
    return ("line %d: %s"):format(hunk.line, hunk.title)
  end
  local rejected = review.proposal and review.proposal.rejected or {}
  if #rejected == 0 then
    return server.say("no hunk has been rejected.")
  elseif #rejected == 1 then
    return restore(rejected[1])
  end
  vim.ui.select(rejected, { prompt = "Restore which hunk?", format_item = label }, restore)
end

---Calls back with the review on view, or with the one that fits, asking if there are several.
---@param fits fun(review: sr-lsp.Review): any
---@param callback fun(review: sr-lsp.Review)
function M.choose(fits, callback)
  local shown = view.current_run()
  local found = vim.tbl_filter(function(review)
    return fits(review) and (not shown or review.run == shown)
  end, M.open)
  if #found == 0 then
    return server.say("no run is at that stage.", vim.log.levels.WARN)
  elseif #found == 1 then
    return callback(found[1])
  end
  local function label(review)
    return ("%s (%s, %s)"):format(review.name, review.task, vim.fn.bufname(review.buffer))
  end
  vim.ui.select(found, { prompt = "Which run?", format_item = label }, function(review)
    return review and callback(review)
  end)
end

return M
