-- :SelfRefine

local reviews = require("sr-lsp.reviews")
local server = require("sr-lsp.server")

local M = {}

local function has_proposal(review)
  return review.proposal
end

local function is_running(review)
  return review.state == "running"
end

local function is_done(review)
  return review.state ~= "running"
end

---The words that act on a run: the server's command for each, and the runs that it fits.
local ON_A_RUN = {
  review = { "show", has_proposal },
  accept = { "accept", has_proposal },
  reject = { "reject", is_done },
  again = { "again", is_done },
  cancel = { "cancel", is_running },
}

---@param options vim.api.keyset.create_user_command.command_args
function M.run(options)
  local word, rest = options.args:match("^%s*(%S*)%s*(.-)%s*$")
  local instruction = rest ~= "" and rest or nil
  if ON_A_RUN[word] then
    local name, fits = unpack(ON_A_RUN[word])
    return reviews.choose(fits, function(review)
      server.execute(review.client_id, name, { run = review.run, instruction = instruction })
    end)
  end
  local client = vim.lsp.get_clients({ name = "sr-lsp", bufnr = 0 })[1]
  if not client then
    return server.say("the server is not attached here. See :checkhealth sr-lsp", vim.log.levels.ERROR)
  end
  local argument = {
    uri = vim.uri_from_bufnr(0),
    range = {
      start = { line = options.line1 - 1, character = 0 },
      ["end"] = { line = options.line2, character = 0 },
    },
  }
  if word == "critique" then
    argument.task = instruction
  else
    argument.task, argument.instruction = word ~= "" and word or nil, instruction
  end
  server.execute(client.id, word == "critique" and word or "refine", argument)
end

---@param lead string
---@return string[]
function M.complete(lead)
  local words = vim.list_extend(server.rubrics(), { "critique", unpack(vim.tbl_keys(ON_A_RUN)) })
  return vim.tbl_filter(function(word)
    return vim.startswith(word, lead)
  end, words)
end

return M
