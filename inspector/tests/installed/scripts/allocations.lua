-- Allocates at three lines, and prints the bytes of each as the collector counts them.
local kept
local function records() for index = 1, 1000 do kept = { index, index, index } end end
local function texts() for index = 1, 10 do kept = ("x"):rep(5000 + index) end end
local function closures() for index = 1, 200 do kept = function() return index end end end

local makers, bytes = { records, texts, closures }, { 0, 0, 0 }
while os.clock() < 1 do
  collectgarbage("stop")
  for index, make in ipairs(makers) do
    local before = collectgarbage("count")
    make()
    bytes[index] = bytes[index] + collectgarbage("count") - before
  end
  collectgarbage()
end
for index, kilobytes in ipairs(bytes) do print("spent", "allocations.lua:" .. index + 2, kilobytes) end
