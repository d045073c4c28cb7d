-- Code under a C hook that only counts its calls. That count is part of each checksum.
local function arithmetic()
  local sum = 0
  for i = 1, 5000000 do
    if i % 3 == 0 then sum = sum + i else sum = sum - 1 end
  end
  return sum
end

local function long_lines()
  local a, b, c = 1, 2, 3
  for i = 1, 1500000 do
    a = (a + b * 3 + c * 5 + i) % 1009 b = (a * 7 + b + c * 2) % 1013 c = (a + b + c * 11) % 1019
    a = (a * 2 + b + c * 9 + i) % 1021 b = (a + b * 4 + c * 6) % 1031 c = (a * 3 + b + c) % 1033
  end
  return a + b + c
end

local function calls()
  local point, sum = { x = 3, y = 4 }, 0
  function point:scaled(factor) return self.x * factor + self.y end
  for i = 1, 1500000 do
    sum = sum + math.max(point:scaled(i % 8), 10)
  end
  return sum
end

local function hooked(work, event, period)
  return function()
    host.hook(event, period)
    return work() + host.hook()
  end
end

return {
  no_hook = hooked(arithmetic, "none"),
  count_hook_1000 = hooked(arithmetic, "count", 1000),
  count_hook_10000 = hooked(arithmetic, "count", 10000),
  count_hook_100000 = hooked(arithmetic, "count", 100000),
  call_hook = hooked(arithmetic, "call"),
  line_hook = hooked(arithmetic, "line"),
  line_hook_long_lines = hooked(long_lines, "line"),
  no_hook_calls = hooked(calls, "none"),
  count_hook_1000_calls = hooked(calls, "count", 1000),
  count_hook_10000_calls = hooked(calls, "count", 10000),
  call_hook_calls = hooked(calls, "call"),
}
