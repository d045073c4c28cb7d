-- Rows whose peak resident memory is compared.
local load = loadstring or load
local rows, kept = {}, {}

-- Each phase fills `bytes` with strings of another size, and one in `spacing` survives it.
local function phases(size_step, bytes, spacing)
  for size = 48, 232, size_step do
    -- The number recurs, because 5.1 hashes only some bytes of a long string.
    local strings, template = {}, ("#xxxx"):rep(math.floor(size / 11)) .. ("x"):rep(size % 11)
    for i = 1, math.floor(bytes / size) do strings[i] = template:gsub("#", 1000000 + i) end
    for i = 1, #strings, spacing do kept[#kept + 1] = strings[i] end
    strings = nil
    collectgarbage()
  end
end

function rows.few_survivors() phases(16, 2e7, 100) end

function rows.few_survivors_in_16_mib()
  host.limit(16 * 1024 * 1024)
  phases(8, 6e6, 40)
end

local function modules(use)
  local body = ("if a.x > b then a.y = a.y + b * 2 c = g(a, 's', b) else c = c .. 'x' end "):rep(8)
  local source = "local function g() return '' end local M = {} "
    .. ("M[#M + 1] = function(a, b, c) " .. body .. " return c end "):rep(50) .. "return M"
  for i = 1, 300 do
    kept[i] = load(source)()
    for _, f in ipairs(kept[i]) do use(f) end
  end
end

function rows.code_that_never_ran() modules(host.nothing) end
function rows.code_that_ran_once() modules(function(f) f({ x = 1, y = 2 }, 0, "") end) end

function rows.grown_records()
  for i = 1, 500000 do
    kept[i] = { a = 1, b = 2, c = 3, d = 4 }
    kept[i].e = 5
  end
end

return rows
