-- Leaks a little at each line of input, beside data that is larger, and data that is only held weakly.
cache = { entries = { {}, {}, { owner = { ("x"):rep(4e6) } } } }
weak = setmetatable({ cache.entries[3].owner }, { __mode = "v" })
_G["odd\27name"] = { ("y"):rep(3e5) }
open_and_close()

local listeners = {}
function subscribe(callback) listeners[#listeners + 1] = callback end

local list
for _ = 1, 20000 do list = { next = list } end

local function serve()
  repeat
    for index = 1, 5000 do subscribe(function() return index end) end
    ready()
  until not await_line()
end
serve()
