-- Keeping the server's documents and Neovim's buffers the same, through edits and renames.

local api = vim.api
local M = {}

---Applies an edit as an undo step of its own. Neovim's handler joins it to the one before if no
---key came between, and reports success when it drops an edit to an older version.
---@param edit lsp.WorkspaceEdit
---@return boolean applied
function M.apply(edit, client_id)
  local change, client = edit.documentChanges[1], assert(vim.lsp.get_client_by_id(client_id))
  local buffer = vim.uri_to_bufnr(change.textDocument.uri)
  if vim.lsp.util.buf_versions[buffer] ~= change.textDocument.version or not vim.bo[buffer].modifiable then
    return false
  end
  local function close_undo_step()
    api.nvim_buf_call(buffer, function()
      vim.cmd("let &l:undolevels = &l:undolevels")
    end)
  end
  close_undo_step()
  vim.lsp.util.apply_text_edits(change.edits, buffer, client.offset_encoding)
  close_undo_step()
  return true
end

---Neovim tells a server of a new name only at the next write, as a close and an open.
---@param buffer integer
---@param old_uri string
function M.renamed(buffer, old_uri)
  local new_uri = vim.uri_from_bufnr(buffer)
  for _, client in ipairs(new_uri ~= old_uri and vim.lsp.get_clients({ name = "sr-lsp", bufnr = buffer }) or {}) do
    -- Detaching would close the document by its new name.
    local notify = client.notify
    client.notify = function()
      return true
    end
    vim.lsp.buf_detach_client(buffer, client.id)
    client.notify = notify
    client:notify("sr-lsp/renamed", { oldUri = old_uri, newUri = new_uri })
    client:notify("textDocument/didClose", { textDocument = { uri = old_uri } })
    vim.lsp.buf_attach_client(buffer, client.id)
  end
end

return M
