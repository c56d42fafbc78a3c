-- Finding the server, and talking to it.

local M = {}

local REQUEST_CANCELLED = -32800
local clone = vim.fs.normalize(debug.getinfo(1, "S").source:sub(2) .. "/../../../..")

---The command on PATH, or else the one that `python3 run` set up in this plugin's clone.
---@return string
function M.command()
  local own = clone .. (vim.fn.has("win32") == 1 and "/.venv/Scripts" or "/.venv/bin") .. "/sr-lsp"
  return vim.fn.executable("sr-lsp") == 0 and vim.fn.executable(own) == 1 and own or "sr-lsp"
end

---@param message string
---@param level? integer
function M.say(message, level)
  vim.notify("Self-Refine: " .. message, level or vim.log.levels.INFO)
end

---@param callback fun(instruction: string) Not called if the user gives none.
function M.ask_for_instruction(callback)
  vim.ui.input({ prompt = "What should change? " }, function(instruction)
    if instruction and vim.trim(instruction) ~= "" then
      callback(instruction)
    end
  end)
end

---@param client_id integer
---@param name string A command of the server, without its prefix.
---@param argument table
---@param on_answer? fun() Also called if the command fails.
function M.execute(client_id, name, argument, on_answer)
  if name == "again" and not argument.instruction then
    return M.ask_for_instruction(function(instruction)
      M.execute(client_id, name, { run = argument.run, instruction = instruction }, on_answer)
    end)
  end
  local client = assert(vim.lsp.get_client_by_id(client_id))
  local params = { command = "sr-lsp." .. name, arguments = { argument } }
  -- With no buffer named, Neovim first sends the latest edits of all of them.
  client:request("workspace/executeCommand", params, function(failure)
    if failure and failure.code ~= REQUEST_CANCELLED then
      M.say(failure.message, vim.log.levels.ERROR)
    end
    return on_answer and on_answer()
  end)
end

---The rubrics that the server offers for the current buffer.
---@return string[]
function M.rubrics()
  local client, names = vim.lsp.get_clients({ name = "sr-lsp", bufnr = 0 })[1], {}
  local params = vim.tbl_extend("force", vim.lsp.util.make_range_params(0, "utf-16"), { context = { diagnostics = {} } })
  local reply = client and client:request_sync("textDocument/codeAction", params, 1000, 0)
  for _, action in ipairs(reply and reply.result or {}) do
    if action.command and action.command.command == "sr-lsp.refine" then
      table.insert(names, action.command.arguments[1].task)
    end
  end
  return names
end

---@param data { client_id: integer, params: lsp.ProgressParams }
function M.show_progress(data)
  local client = vim.lsp.get_client_by_id(data.client_id)
  local is_ours = client and client.name == "sr-lsp"
  if not is_ours or vim.g.sr_lsp_progress == false or vim.fn.mode() ~= "n" then
    return
  end
  local value = data.params.value
  local percentage = value.percentage and (" %d%%"):format(value.percentage) or ""
  local text = ("%s: %s%s"):format(value.title, value.message or "starting", percentage)
  -- A message that fills the line would stop for a key.
  text = value.kind == "end" and "" or vim.fn.strcharpart(text, 0, vim.v.echospace - 1)
  vim.api.nvim_echo({ { text, "Comment" } }, false, {})
end

return M
