-- :SelfRefine

local cures = require("sr-lsp.cures")
local quickfix = require("sr-lsp.quickfix")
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

local function send(review, name, argument)
  server.execute(review.client_id, name, vim.tbl_extend("force", argument or {}, { run = review.run }))
end

local function sends(name)
  return function(review, instruction)
    send(review, name, { instruction = instruction })
  end
end

local function accept(review, which)
  if which and which ~= "checked" then
    return server.say('only "checked" can follow accept.', vim.log.levels.ERROR)
  end
  send(review, "accept", { checked = which and true })
end

---The words that act on a run: what each does, and the runs that it fits.
local ON_A_RUN = {
  review = { sends("show"), has_proposal },
  hunks = { quickfix.open, has_proposal },
  accept = { accept, has_proposal },
  restore = { reviews.restore, has_proposal },
  reject = { sends("reject"), is_done },
  again = { sends("again"), is_done },
  cancel = { sends("cancel"), is_running },
}

---@param options vim.api.keyset.create_user_command.command_args
function M.run(options)
  local word, rest = options.args:match("^%s*(%S*)%s*(.-)%s*$")
  local instruction = rest ~= "" and rest or nil
  if ON_A_RUN[word] then
    local act, fits = unpack(ON_A_RUN[word])
    return reviews.choose(fits, function(review)
      act(review, instruction)
    end)
  end
  local buffer = word == "set" and reviews.current_buffer() or 0
  local client = vim.lsp.get_clients({ name = "sr-lsp", bufnr = buffer })[1]
  if not client then
    return server.say("the server is not attached here. See :checkhealth sr-lsp", vim.log.levels.ERROR)
  elseif word == "set" then
    return cures.ask(client, instruction)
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
---@param line string
---@return string[]
function M.complete(lead, line)
  local first = line:match("Self%a*%s+(%S+)%s")
  local words = first == "set" and cures.names() or first == "accept" and { "checked" } or {}
  if not first or first == "critique" then
    words = vim.list_extend(server.rubrics(), first and {} or { "critique", "set", unpack(vim.tbl_keys(ON_A_RUN)) })
  end
  table.sort(words)
  return vim.tbl_filter(function(word)
    return vim.startswith(word, lead)
  end, words)
end

return M
