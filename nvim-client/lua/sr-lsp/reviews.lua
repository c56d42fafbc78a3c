-- The runs that are open, as the server last described them.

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
  M.open[place] = review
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
