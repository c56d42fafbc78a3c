-- A proposal's open hunks as a quickfix list, which follows the proposal.

local panel = require("sr-lsp.panel")

local M = {}

---@type table<string, integer> The id of each run's list.
local lists = {}

local function items_of(review)
  local items = {}
  for _, hunk in ipairs(panel.hunks_of(review.proposal)) do
    if not hunk.is_rejected then
      local text = ("%s: %s"):format(hunk.verdict, hunk.title)
      table.insert(items, { bufnr = review.buffer, lnum = hunk.line, text = text, type = hunk.checked and "" or "W" })
    end
  end
  return items
end

---@param review sr-lsp.Review
function M.open(review)
  if not review.proposal then
    return
  end
  vim.fn.setqflist({}, " ", { title = "Self-Refine " .. review.name, items = items_of(review) })
  lists[review.run] = vim.fn.getqflist({ id = 0 }).id
  vim.cmd(("botright copen %d"):format(math.max(math.min(#review.proposal.hunks, 10), 1)))
end

---@param review sr-lsp.Review
function M.update(review)
  if lists[review.run] then
    vim.fn.setqflist({}, "r", { id = lists[review.run], items = items_of(review) })
  end
end

return M
