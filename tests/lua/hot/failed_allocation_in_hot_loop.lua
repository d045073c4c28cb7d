-- An allocation that fails in hot code is a catchable error, and leaves the loop's state as it was.
local progress, kept = 0, nil
-- 5.2 takes a count of 32 bits.
local huge, too_many = "ab", 0x1000000000000000
if _VERSION == "Lua 5.2" then huge, too_many = ("ab"):rep(2 ^ 19), 2 ^ 30 end
local function build(sizes)
  local total = 0
  for i = 1, 20000 do
    local size = sizes[math.floor(i / 2000) + 1]
    progress, kept = i, { total = total }
    total = total + #string.rep(size > 2 and huge or "ab", size)
  end
  return total
end

-- Each is for 2,000 turns. The strict build would scan a longer list at every allocation.
local sizes = {}
for i = 1, 11 do sizes[i] = 2 end
assert(build(sizes) == 80000)

sizes[10] = too_many
local ok, message = pcall(build, sizes)
assert(not ok and (message:find("too large") or message:find("not enough memory")))
assert(progress == 18000 and kept.total == 17999 * 4)
sizes[10] = 2
assert(build(sizes) == 80000)
-- abi: 5.2 5.3 5.4 5.5
