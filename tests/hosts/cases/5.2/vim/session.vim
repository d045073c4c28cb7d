luafile plugin.lua
luado return line:gsub('%d+', function(n) return ('%x'):format(n * linenr) end) .. ';'
lua show(vim.buffer()[1], vim.buffer()[400], #vim.buffer())
call luaeval('show(_A.name, #_A.items, vim.type(_A.items))', {'name': 'dict', 'items': [1, 2.5]})
for command in ['lua error("plain")', 'lua local t; t.x = 1', 'lua goto nowhere', 'lua vim.eval "missing"',
      \ 'luado error(linenr)']
  try
    execute command
  catch
    call luaeval('show(_A)', v:exception)
  endtry
endfor
let Next = luaeval('counter()')
call luaeval('show(_A)', string(map(range(5), {_, n -> g:Next(n)})))
lua show('workload complete')
qall!
