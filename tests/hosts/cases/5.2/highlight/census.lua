Description = "Marks calls of the Lua API, and counts the tokens"

local function syntax()
  table.insert(Keywords, { Id = 5, Regex = [[luaL?_\w+]] })
  -- Globals, as a copied function loses its upvalues.
  counts = setmetatable({}, { __index = function() return 0 end })
  serial = coroutine.wrap(function()
    for n = 1, math.huge do coroutine.yield(n) end
  end)

  function Decorate(token)
    counts[#token] = counts[#token] + 1
    collectgarbage "step"
    if token:find "^luaL?_" then return ("%s#%d/%d"):format(token, serial(), counts[#token]) end
  end
end

Plugins = { { Type = "lang", Chunk = syntax } }
