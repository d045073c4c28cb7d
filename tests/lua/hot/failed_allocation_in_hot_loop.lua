-- An allocation that fails in hot code is a catchable error, and leaves the loop's state as it was.
local progress, kept = 0, nil
local function build(sizes)
  local total = 0
  for i = 1, #sizes do
    progress, kept = i, { total = total }
    total = total + #string.rep("ab", sizes[i])
  end
  return total
end

local sizes = {}
for i = 1, 50000 do sizes[i] = 2 end
assert(build(sizes) == 200000)

sizes[45000] = 1 << 60
local ok, message = pcall(build, sizes)
assert(not ok and (message:find("too large") or message:find("not enough memory")))
assert(progress == 45000 and kept.total == 44999 * 4)
sizes[45000] = 2
assert(build(sizes) == 200000)
-- abi: 5.4 5.3
