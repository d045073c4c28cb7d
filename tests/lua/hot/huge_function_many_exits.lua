-- A hot function with hundreds of locals, constants and branches must be right on every branch.
local parts = { "local selector = ..." }
for n = 1, 190 do parts[#parts + 1] = ("local v%d = selector + %d"):format(n, n) end
for n = 1, 1500 do
  parts[#parts + 1] = ("if selector == %d then return v%d + %d.5 end"):format(n, n % 190 + 1, n)
end
parts[#parts + 1] = "return v190"
local f = assert(load(table.concat(parts, "\n")))

for _ = 1, 20000 do assert(f(3) == 10.5) end

for _ = 1, 3 do
  for n = 1500, 1, -1 do
    assert(f(n) == n + (n % 190 + 1) + n + 0.5)
  end
end
assert(f(0.25) == 190.25)
-- abi: 5.2 5.3 5.4 5.5
