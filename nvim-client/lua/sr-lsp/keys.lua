-- The keys of the review's proposal and panel.

local quickfix = require("sr-lsp.quickfix")
local reviews = require("sr-lsp.reviews")
local server = require("sr-lsp.server")
local views = require("sr-lsp.view")

local M = {}

---Keys come faster than answers. Each job waits for the one before, so that `u` undoes the accept
---that was typed before it, and not an edit of the user's.
---@return fun(job: fun(done: fun()))
local function new_queue()
  local jobs = {}
  local function done()
    table.remove(jobs, 1)
    return jobs[1] and jobs[1](done)
  end
  return function(job)
    table.insert(jobs, job)
    return #jobs == 1 and job(done)
  end
end

---@param view sr-lsp.View
function M.set(view)
  local in_turn, run = new_queue(), view.review.run

  local function send(name, argument)
    in_turn(function(done)
      if not reviews.is_open(run) then
        return done()
      end
      server.execute(view.review.client_id, name, vim.tbl_extend("force", argument or {}, { run = run }), done)
    end)
  end

  local function settle_hunk(name)
    local hunk = views.current_hunk(view)
    if not hunk then
      server.say("the cursor is on no hunk. ]h goes to the next.")
    elseif not hunk.is_rejected then
      views.step(view, 1, true)
      send(name, { hunks = { hunk.number } })
    elseif name == "accept" then
      server.say("that hunk is rejected. s restores it.")
    end
  end

  local function restore()
    local hunk = views.current_hunk(view)
    if hunk and hunk.is_rejected then
      return send("restore", { hunks = { hunk.number } })
    end
    in_turn(function(done)
      done()
      reviews.restore(view.review)
    end)
  end

  local function in_source(command)
    in_turn(function(done)
      local worked, failure = pcall(vim.api.nvim_buf_call, view.review.buffer, vim.cmd[command])
      if not worked then
        server.say(tostring(failure), vim.log.levels.ERROR)
      end
      done()
    end)
  end

  local function step_iteration(by)
    local iterations, proposal = view.review.iterations, view.review.proposal
    for index = (proposal and proposal.iteration or 0) + 1 + by, by > 0 and #iterations or 1, by do
      if iterations[index] and iterations[index].passing then
        return send("pick", { iteration = iterations[index].number })
      end
    end
    server.say(("no %s iteration passed its checks."):format(by > 0 and "later" or "earlier"))
  end

  local function explain()
    local hunk = views.current_hunk(view)
    if hunk then
      local lines = { hunk.title, hunk.why, "", ("%s: %s"):format(hunk.verdict, hunk.reason) }
      local options = { border = "single", max_width = 80, close_events = { "CursorMoved", "BufLeave" } }
      local _, window = vim.lsp.util.open_floating_preview(lines, "", options)
      -- Neovim's own count leaves out the lines that breaking at words adds.
      vim.api.nvim_win_set_height(window, vim.api.nvim_win_text_height(window, {}).all)
    end
  end

  local function again()
    server.ask_for_instruction(function(instruction)
      send("again", { instruction = instruction })
    end)
  end

  local function list()
    quickfix.open(view.review)
  end

  local keys = {
    a = { "Accept the hunk", settle_hunk, "accept" },
    r = { "Reject the hunk", settle_hunk, "reject" },
    s = { "Restore a rejected hunk", restore },
    C = { "Accept checked hunks", send, "accept", { checked = true } },
    A = { "Accept the rest", send, "accept" },
    R = { "Reject the rest", send, "reject" },
    u = { "Undo in the source", in_source, "undo" },
    ["<C-r>"] = { "Redo in the source", in_source, "redo" },
    i = { "Refine again, with an instruction", again },
    K = { "Explain the hunk and its verdict", explain },
    Q = { "List the hunks in the quickfix window", list },
    q = { "Leave the proposal open", views.close, run },
    ["g?"] = { "Help", vim.cmd.help, "sr-lsp-review" },
    ["]h"] = { "Next hunk", views.step, view, 1 },
    ["[h"] = { "Previous hunk", views.step, view, -1 },
    ["]i"] = { "Next iteration", step_iteration, 1 },
    ["[i"] = { "Previous iteration", step_iteration, -1 },
  }
  for _, buffer in ipairs({ view.proposal, view.panel }) do
    for key, entry in pairs(keys) do
      vim.keymap.set("n", key, function()
        entry[2](unpack(entry, 3))
      end, { buffer = buffer, desc = entry[1], nowait = true })
    end
  end
end

return M
