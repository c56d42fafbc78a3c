vim.api.nvim_create_user_command("SelfRefine", function(options)
  require("sr-lsp.command").run(options)
end, {
  desc = "Critique and improve the range, or the function under the cursor",
  nargs = "*",
  range = true,
  complete = function(lead)
    return require("sr-lsp.command").complete(lead)
  end,
})

vim.api.nvim_create_autocmd("LspProgress", {
  group = vim.api.nvim_create_augroup("sr-lsp", {}),
  callback = function(event)
    require("sr-lsp.server").show_progress(event.data)
  end,
})
