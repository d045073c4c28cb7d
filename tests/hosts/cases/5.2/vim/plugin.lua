function show(...)
  local values = table.pack(...)
  for i = 1, values.n do values[i] = tostring(values[i]) end
  io.stdout:write(table.concat(values, "\t"), "\n"):flush()
end

function counter()
  local step = coroutine.wrap(function(total)
    while true do total = total + coroutine.yield(total) end
  end)
  return function(n) return step(n) end
end

local buffer = vim.buffer()
for i = 1, 400 do buffer:insert(("line %d of %d"):format(i, bit32.bxor(i, 0x155))) end
buffer[1] = nil
show(#buffer, buffer[17], buffer:isvalid(), vim.window().line)

local list = vim.list()
for i = 1, 2000 do
  list:add(vim.dict { id = i, tags = vim.list { "a" .. i, i / 4 } })
  if i % 250 == 0 then collectgarbage() end
end
vim.g.records = list
list = nil
collectgarbage()
local sum = 0
for record in vim.g.records() do sum = sum + record.id + record.tags[2] end
show(sum, vim.eval "len(g:records)", vim.eval "string(g:records[9].tags)")

local words = vim.fn.sort(vim.list { "pear", "fig", "banana" }, function(a, b) return #a - #b end)
show(vim.fn.join(words, ","), vim.funcref "toupper" "shout")
local blob = vim.blob "abc"
blob:add "\1\255"
show(#blob, blob[4], vim.fn.string(blob))
show(pcall(function() buffer[9999] = "x" end))
show(pcall(buffer.insert, {}, "x"))
