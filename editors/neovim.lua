-- Downhaul for Neovim 0.11 or later. Copy this file to ~/.config/nvim/plugin/downhaul.lua.

vim.filetype.add({ extension = { haul = "haul" } })

vim.lsp.config("downhaul", { cmd = { "downhaul", "lsp" }, filetypes = { "haul" }, root_markers = { ".git" } })
vim.lsp.enable("downhaul")

vim.api.nvim_create_autocmd("FileType", {
  pattern = "haul",
  callback = function()
    vim.bo.commentstring = "// %s"
    vim.bo.expandtab = true
    vim.bo.shiftwidth = 2
  end,
})

vim.api.nvim_create_autocmd("Syntax", {
  pattern = "haul",
  callback = function()
    vim.cmd([[
      syntax keyword Keyword include pass dialect meaning fn let helper foreach def option preset use type convert
      syntax keyword Keyword illegal legal unsupported op enum struct if else for in is requires syntax declare
      syntax keyword Keyword benefit terminates trusted proved elements within ulp assumes private
      syntax keyword Type value attr region affine bool int float string
      syntax match Type /\v<(\u\w*|[su]?i\d+|b?f\d+|index)>/
      syntax match Function /\v<\h\w*(\.\w+)+/
      syntax match Type /\v[!#](target\.)@!\h\w*(\.\w+)+/
      syntax match Identifier /\$\w\+/
      syntax match Number /\v<\d(\w|\.\d)*/
      syntax match String /"\([^"\\]\|\\.\)*"/
      syntax match Comment "//.*"
      syntax region Comment start="/\*" end="\*/"
    ]])
  end,
})
