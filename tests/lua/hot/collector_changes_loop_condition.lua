-- A loop that only allocates must notice a weak entry vanishing and a finalizer setting a flag.
local function wait(cache, state, limit)
  local turns = 0
  while (cache.entry or not state.done) and turns < limit do
    local _ = {}
    turns = turns + 1
  end
  return turns
end

for _ = 1, 20000 do assert(wait({ entry = true }, {}, 3) == 3) end

local cache, state = setmetatable({}, { __mode = "v" }), {}
local function plant()
  cache.entry = setmetatable({}, { __gc = function() state.done = true end })
end
coroutine.wrap(plant)()

assert(wait(cache, state, 5000000) < 5000000)
assert(cache.entry == nil and state.done)
-- abi: 5.2 5.3 5.4 5.5
