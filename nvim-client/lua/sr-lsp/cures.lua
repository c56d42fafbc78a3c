-- The server's failures and warnings, and the settings that cure them.

local reviews = require("sr-lsp.reviews")
local server = require("sr-lsp.server")

local M = {}

local CURES = {
  key = { setting = "apiKey", offer = "Enter a key", prompt = "The endpoint's key: " },
  model = { setting = "model", offer = "Name a model", prompt = "The model's name: " },
  endpoint = { setting = "baseUrl", offer = "Enter another endpoint", prompt = "The endpoint's URL: " },
  timeout = { setting = "requestSeconds", offer = "Wait longer", prompt = "Seconds to wait for a reply: " },
  python = { setting = "python", offer = "Choose an interpreter", prompt = "Python: ", completion = "file" },
}

function M.names()
  return vim.fn.sort(vim.tbl_keys(CURES))
end

---@param client vim.lsp.Client
local function set(client, name, answer)
  local value = vim.trim(answer or "")
  if value == "" then
    return
  elseif name == "timeout" then
    value = value:match("^%d+$") and tonumber(value)
    if not value or value == 0 then
      return server.say("give a whole number of seconds, above 0.", vim.log.levels.ERROR)
    end
  elseif name == "python" and value:find("[/\\]") then
    value = vim.fn.fnamemodify(value, ":p")
  end
  local settings = vim.deepcopy(client.settings["sr-lsp"] or {})
  if name == "endpoint" and value ~= settings.baseUrl then
    -- They belong to the old endpoint.
    settings.apiKey, settings.model = nil, nil
  end
  settings[CURES[name].setting] = value
  client.settings["sr-lsp"] = settings
  client:notify("workspace/didChangeConfiguration", { settings = client.settings })
  vim.cmd.redraw() -- Or the message would follow the prompt, and wait for a key.
  server.say(("the %s is set until you quit. To keep it: :help sr-lsp-settings"):format(name))
end

---Asks for a setting's value, and first for the setting if none is named.
---@param client vim.lsp.Client
---@param name? string
function M.ask(client, name)
  local cure = CURES[name]
  if not name then
    return vim.ui.select(M.names(), { prompt = "Set what?" }, function(chosen)
      return chosen and M.ask(client, chosen)
    end)
  elseif not cure then
    return server.say("set takes one word: " .. table.concat(M.names(), ", "), vim.log.levels.ERROR)
  elseif name == "key" then
    -- vim.ui.input would show the key, and keep it in the input history.
    local answered, key = pcall(vim.fn.inputsecret, cure.prompt)
    return answered and set(client, name, key)
  end
  local now = vim.tbl_get(client.settings, "sr-lsp", cure.setting)
  vim.ui.input({ prompt = cure.prompt, default = now and tostring(now), completion = cure.completion }, function(answer)
    set(client, name, answer)
  end)
end

---@param problem { message: string, isWarning: boolean, cure: string? }
---@param client_id integer
function M.tell(problem, client_id)
  local cure, client = CURES[problem.cure], vim.lsp.get_client_by_id(client_id)
  local hint = cure and (" (:SelfRefine set %s)"):format(problem.cure) or ""
  server.say(problem.message .. hint, problem.isWarning and vim.log.levels.WARN or vim.log.levels.ERROR)
  -- A menu would swallow the keys of someone who is typing, or who has gone to another file.
  local is_waiting = vim.fn.mode() == "n" and vim.lsp.buf_is_attached(reviews.current_buffer(), client_id)
  if cure and client and is_waiting and not problem.isWarning then
    vim.ui.select({ cure.offer, "Not now" }, { prompt = "What now?", format_item = tostring }, function(_, index)
      return index == 1 and M.ask(client, problem.cure)
    end)
  end
end

return M
