vim.api.nvim_create_user_command("SelfRefine", function(options)
  require("sr-lsp.command").run(options)
end, {
  desc = "Critique and improve the range, or the function under the cursor",
  nargs = "*",
  range = true,
  complete = function(lead, line)
    return require("sr-lsp.command").complete(lead, line)
  end,
})

local group = vim.api.nvim_create_augroup("sr-lsp", {})

vim.api.nvim_create_autocmd("LspProgress", {
  group = group,
  callback = function(event)
    require("sr-lsp.server").show_progress(event.data)
  end,
})

local old_uris = {}
vim.api.nvim_create_autocmd({ "BufFilePre", "BufFilePost" }, {
  group = group,
  callback = function(event)
    local old_uri = old_uris[event.buf]
    old_uris[event.buf] = event.event == "BufFilePre" and vim.uri_from_bufnr(event.buf) or nil
    if event.event == "BufFilePost" and old_uri then
      require("sr-lsp.documents").renamed(event.buf, old_uri)
    end
  end,
})
