-- The configuration that vim.lsp.enable("sr-lsp") uses.

local documents = require("sr-lsp.documents")
local server = require("sr-lsp.server")

-- Code actions go the way of :SelfRefine, which asks for an instruction and is quiet on cancel.
local commands = {}
for _, name in ipairs({ "refine", "critique", "fix", "again" }) do
  commands["sr-lsp." .. name] = function(command, context)
    -- The selection has served, and the diff does not open over one.
    if vim.fn.mode():match("^[vV\22]") then
      vim.cmd.normal({ vim.keycode("<Esc>"), bang = true })
    end
    server.execute(context.client_id, name, command.arguments[1])
  end
end

---@type vim.lsp.Config
return {
  cmd = { server.command(), "serve" },
  filetypes = { "python" },
  root_markers = { "pyproject.toml", "setup.py", "setup.cfg", ".git" },
  capabilities = {
    experimental = { srLspReview = true },
    -- An edit then names the version that it is for.
    workspace = { workspaceEdit = { documentChanges = true } },
  },
  handlers = {
    ["sr-lsp/review"] = function(_, review, context)
      require("sr-lsp.reviews").update(review, context.client_id)
    end,
    ["sr-lsp/problem"] = function(_, problem, context)
      require("sr-lsp.cures").tell(problem, context.client_id)
    end,
    ["workspace/applyEdit"] = function(_, params, context)
      return { applied = documents.apply(params.edit, context.client_id) }
    end,
  },
  commands = commands,
  on_exit = function(_, _, client_id)
    vim.schedule(function()
      require("sr-lsp.reviews").close_all(client_id)
    end)
  end,
}
