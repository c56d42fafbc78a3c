-- The text below the diff: the verdict, the hunks and the iterations.

local M = {}

M.KEYS = "a/r accept/reject hunk   A/R all   ]h [h hunk   ]i [i iteration   i instruct   q leave"

local HIGHLIGHTS = { proved = "DiagnosticOk", tested = "DiagnosticOk" }

---@param review sr-lsp.Review
---@return [string, string?][][] lines Each is a list of pieces: a text and its highlight.
---@return table<integer, table> hunks By line number.
function M.render(review)
  local lines, hunks, proposal = {}, {}, review.proposal
  local function add(...)
    lines[#lines + 1] = { ... }
  end
  if review.state == "stale" then
    add({ "Stale: the code was edited. Undo the edit, or refine it anew.", "DiagnosticWarn" })
  elseif review.state == "running" then
    add({ "Working…", "Comment" })
  end
  for _, hunk in ipairs(proposal and proposal.hunks or {}) do
    add(
      { ("%-11s"):format(hunk.verdict), HIGHLIGHTS[hunk.verdict] or "DiagnosticWarn" },
      { hunk.title },
      { hunk.interface and " (interface change)" or "", "DiagnosticWarn" },
      { "  " .. hunk.why, "Comment" }
    )
    hunks[#lines] = hunk
  end
  add()
  for _, line in ipairs(proposal and proposal.evidence or {}) do
    add({ line })
  end
  for _, iteration in ipairs(review.iterations) do
    local is_shown = proposal and proposal.iteration == iteration.number
    add(
      { (is_shown and "> " or "  ") .. iteration.title, is_shown and "Title" or nil },
      { "  " .. table.concat(iteration.lines, " "), "Comment" }
    )
  end
  add({ review.summary, "Comment" })
  return lines, hunks
end

return M
