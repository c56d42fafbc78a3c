-- :checkhealth sr-lsp

local M = {}

function M.check()
  local health = vim.health
  health.start("sr-lsp")
  if vim.fn.has("nvim-0.11") == 0 then
    return health.error("This plugin needs Neovim 0.11 or newer.")
  end
  local config = vim.lsp.config["sr-lsp"]
  local command = type(config.cmd) == "table" and config.cmd or { "sr-lsp", "serve" }
  if vim.fn.executable(command[1]) == 0 then
    return health.error(
      ("%s was not found."):format(command[1]),
      "Run `pipx install .` in the sr-lsp clone, or set cmd with vim.lsp.config()."
    )
  end
  local program = vim.list_slice(command, 1, vim.fn.index(command, "serve"))
  local version = vim.system(vim.list_extend(program, { "--version" }), { text = true }):wait(30000)
  if version.code ~= 0 then
    return health.error(("%s does not start: %s"):format(command[1], version.stderr), "Install it again.")
  end
  health.ok(("%s, at %s"):format(vim.trim(version.stdout), vim.fn.exepath(command[1])))

  if #vim.lsp.get_clients({ name = "sr-lsp" }) > 0 then
    health.ok("The server is running.")
  else
    health.warn("The server is not running.", 'Call vim.lsp.enable("sr-lsp"), and open a Python file.')
  end
  health.info("To test the model and the sandbox, run `sr-lsp doctor` in your project.")
end

return M
