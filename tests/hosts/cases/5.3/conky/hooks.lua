local ticks = coroutine.wrap(function()
  for i = 1, math.huge do coroutine.yield(("tick %02d"):format(i)) end
end)

function conky_tick() return ticks() end
function conky_bar(width) return "${to_bytes 1k}" .. ("#"):rep(width) end
function conky_finish() print("workload complete") end
