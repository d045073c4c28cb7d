-- Spends its time on five things, and prints what it measured for each. The small functions get inlined.
local function heavy(x)
  for _ = 1, 60 do x = (x * 1.5 + 1) / 1.7 end
  return x
end

local function light(x)
  for _ = 1, 60 do x = (x * 2.5 + 1) / 2.7 end
  return x
end

local text, live = ("a"):rep(20000), {}
for index = 1, 20000 do live[index] = { index } end

local work = {
  { "heavy", 3000, function() local x = 0 for _ = 1, 300 do x = heavy(x) end return x end },
  { "light", 1500, function() local x = 0 for _ = 1, 300 do x = light(x) end return x end },
  { "burn", 3000, function() burn() end },
  { "string.find", 3000, function() for _ = 1, 5 do text:find("%d") end end },
  { "[collector]", 800, function() collectgarbage() end },
}
-- On a busy machine a thread mostly loses its processor in a system call, so those are kept rare.
local times = { os.clock() }
for index, part in ipairs(work) do
  for _ = 1, part[2] do part[3]() end
  times[index + 1] = os.clock()
end
for index, part in ipairs(work) do print("spent", part[1], times[index + 1] - times[index]) end
