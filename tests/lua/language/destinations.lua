-- An expression has the same value wherever that value is wanted.
-- no-reference: Lua 5.4.4 miscompiles an upvalue that is indexed by a comparison
local load = loadstring or load

local prelude = [[
local t, yes, no, one = { key = "key", 1 }, "yes", false, 1
local function same(...) return ... end
local function echo() return setmetatable({}, { __index = function(_, key) return key end }) end
local outer = echo()
return function(...)
  local inner, mine = echo(), "mine"
]]

-- Each way in which the compiler can hold an expression back, with its value.
local expressions = {
  { "nil" }, { "true", true }, { "300", 300 }, { "'text'", "text" }, { "mine", "mine" },
  { "yes", "yes" }, { "t.key", "key" }, { "t[one]", 1 }, { "absent" }, { "-one", -1 },
  { "not mine", false }, { "2 - one", 1 }, { "same(one) + same(one)", 2 }, { "...", "first" },
  { "yes .. (mine .. one)", "yesmine1" }, { "same(yes, no)", "yes" }, { "one < 2", true },
  { "1 ~= same(one)", false }, { "no or mine", "mine" }, { "mine or no", "mine" },
  { "one > 2 or t.key", "key" }, { "mine and one > 2", false }, { "not (no or mine)", false },
  { "(mine or 1) and 2", 2 }, { "(no and nil) or same(one)", 1 }, { "no and mine or not no", true },
}

local destinations = {
  "return (@)",
  "local new = @ return new",
  "mine = @ return mine",
  "no = @ return no",
  "global = @ return global",
  "t[one + 1] = @ return t[2]",
  "local a, b a, b = @, 1 return a",
  "local a, b a, b = 1, @ return b",
  "return (same(@))",
  "return (same(@, 1))",
  "return ({ @ })[1]",
  "return ({ @, 1 })[1]",
  "return ({ field = @ }).field",
  "return inner[@]",
  "return outer[@]",
  "return true and (@)",
  "return no or (@)",
}

local function run(body)
  return assert(load(prelude .. body .. " end"))()("first", "second")
end

for _, case in ipairs(expressions) do
  local source, value = case[1], case[2]
  for _, destination in ipairs(destinations) do
    local body = destination:gsub("@", source)
    assert(run(body) == value, body)
  end
  assert(run("if " .. source .. " then return true end return false") == not not value, source)
  assert(run("while true do if " .. source .. " then break end return true end") == (not value or nil), source)
end
