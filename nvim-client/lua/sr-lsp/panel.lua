-- The text below the diff, in the order of the decision: the gain, the evidence, the hunks, the rest.

local M = {}

local BAR_CELLS, CHART_ROWS = 24, 3
local SOUND = { proved = true, tested = true }

---@alias sr-lsp.Line [string, string?][] Pieces, each a text and its highlight.

local function duration(seconds)
  for _, unit in ipairs({ { 1, "s" }, { 1e-3, "ms" }, { 1e-6, "µs" } }) do
    if seconds >= unit[1] * 0.9995 then
      return ("%.3g %s"):format(seconds / unit[1], unit[2])
    end
  end
  return ("%.3g ns"):format(seconds * 1e9)
end

---The times at the largest sizes, as bars on one scale.
---@return sr-lsp.Line[]
local function chart(points, width)
  points = vim.list_slice(points, math.max(#points - CHART_ROWS + 1, 1))
  local longest, digits, lines = 0, 0, {}
  for _, point in ipairs(points) do
    longest, digits = math.max(longest, point.old, point.new), math.max(digits, #tostring(point.size))
  end
  local cells = math.max(math.min(BAR_CELLS, math.floor((width - digits - 44) / 2)), 3)
  local function bar(seconds)
    local filled = longest > 0 and math.floor(cells * seconds / longest + 0.5) or 0
    return (filled > 0 and ("█"):rep(filled) or "▏") .. (" "):rep(cells - math.max(filled, 1))
  end
  for index, point in ipairs(points) do
    local old = duration(point.old)
    lines[index] = {
      { ("  n = %" .. digits .. "s  before "):format(point.size), "Comment" },
      { bar(point.old), "SelfRefineBefore" },
      { " " .. old .. (" "):rep(9 - vim.fn.strdisplaywidth(old)) },
      { "after ", "Comment" },
      { bar(point.new), "SelfRefineAfter" },
      { " " .. duration(point.new) },
    }
  end
  return lines
end

---@return sr-lsp.Line[]
local function gain(proposal, width)
  local line = { { proposal.headline, "SelfRefineHeadline" } }
  for _, each in ipairs(proposal.gains) do
    local change = ("%s → %s"):format(each.before, each.after)
    if not proposal.headline:lower():find((each.label .. " " .. change):lower(), 1, true) then
      vim.list_extend(line, { { ("   %s: "):format(each.label), "Comment" }, { change } })
    end
  end
  return { line, unpack(chart(proposal.chart, width)) }
end

---The open hunks and the rejected ones, in file order.
function M.hunks_of(proposal)
  local hunks = vim.list_slice(proposal and proposal.hunks or {})
  for _, hunk in ipairs(proposal and proposal.rejected or {}) do
    table.insert(hunks, vim.tbl_extend("force", hunk, { is_rejected = true }))
  end
  table.sort(hunks, function(one, other)
    return one.line < other.line or (one.line == other.line and one.number < other.number)
  end)
  return hunks
end

---@return sr-lsp.Line
local function hunk_line(hunk, digits)
  local place = { ("  line %-" .. digits .. "d  "):format(hunk.line), "Comment" }
  if hunk.is_rejected then
    return { place, { "✗ rejected    ", "Comment" }, { hunk.title, "SelfRefineRejected" } }
  end
  local colour = hunk.checked and "SelfRefineChecked" or "SelfRefineUnchecked"
  return {
    place,
    { ("%s %-12s"):format(hunk.checked and "✓" or "!", hunk.verdict), colour },
    { hunk.title },
    { hunk.interface and " (interface change)" or "", colour },
    { "  " .. hunk.why, "Comment" },
  }
end

---@param review sr-lsp.Review
---@param width integer
---@return sr-lsp.Line[] lines
---@return table<integer, table> hunks By line number.
function M.render(review, width)
  local lines, rows, proposal = {}, {}, review.proposal
  local function add(...)
    lines[#lines + 1] = { ... }
  end
  if review.state == "stale" then
    add({ "Stale: the code was edited. Undo the edit with u, or refine it anew.", "DiagnosticWarn" })
  elseif review.state == "running" then
    add({ "Working…", "Comment" })
  end
  if proposal then
    vim.list_extend(lines, gain(proposal, width))
    local verdict, rest = (proposal.evidence[1] or ""):match("^(%a*)(.*)$")
    add({ verdict, SOUND[verdict:lower()] and "SelfRefineChecked" or "SelfRefineUnchecked" }, { rest })
    add()
    local hunks = M.hunks_of(proposal)
    for _, hunk in ipairs(hunks) do
      table.insert(lines, hunk_line(hunk, #tostring(hunks[#hunks].line)))
      rows[#lines] = hunk
    end
    add()
    for _, detail in ipairs(vim.list_slice(proposal.evidence, 2)) do
      add({ detail })
    end
    for _, score in ipairs(proposal.scores) do
      add({ score.label .. " ", "Comment" }, { ("%s → %s"):format(score.before, score.after) })
      for _, reason in ipairs(score.reasons) do
        add({ "  " .. reason, "Comment" })
      end
    end
  end
  for _, iteration in ipairs(review.iterations) do
    local is_shown = proposal and proposal.iteration == iteration.number
    add(
      { (is_shown and "> " or "  ") .. iteration.title, not is_shown and "Comment" or nil },
      { "  " .. table.concat(iteration.lines, " "), "Comment" }
    )
  end
  add({ review.summary, "Comment" })
  return lines, rows
end

---The keys that apply now, for 'winbar'. The first is the one to press if in doubt.
---@param review sr-lsp.Review
function M.keys(review)
  local proposal, keys = review.proposal, { "u undo", "R reject" }
  if proposal then
    local checked = #vim.tbl_filter(function(hunk)
      return hunk.checked
    end, proposal.hunks)
    if #proposal.hunks == 0 then
      keys = { "s restore", "i refine again", "R close" }
    elseif checked == #proposal.hunks then
      keys = { "A accept all", "a/r accept/reject hunk", "i refine again", "R reject all" }
    elseif checked > 0 then
      local main = ("C accept checked hunks (%d of %d)"):format(checked, #proposal.hunks)
      keys = { main, "a/r accept/reject hunk", "i refine again", "A/R all" }
    else
      keys = { "i refine again", "K why unchecked", "a/r accept/reject hunk", "A/R all" }
    end
    if #proposal.hunks > 0 and #proposal.rejected > 0 then
      table.insert(keys, 3, "s restore")
    end
  end
  return ("%%#SelfRefineMainKey# %s %%*  %s%%<"):format(keys[1], table.concat(keys, "   ", 2))
end

M.MORE_KEYS = " g? help   q leave   u undo   ]h [h hunk   ]i [i iteration   K explain   Q quickfix%<"

return M
