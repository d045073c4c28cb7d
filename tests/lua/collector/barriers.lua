-- New objects stored into old ones survive, wherever in a cycle the store happens.
local check = require "check"
local expect = check.expect

check.in_each_collector_mode(function()
  local array, map, keyed, with_metatable = { false }, { field = false }, {}, {}
  local get, set
  do
    local closed
    get, set = function() return closed end, function(value) closed = value end
  end
  local swap = coroutine.wrap(function(held)
    while true do held = coroutine.yield(held[1]) and { held[1] + 1 } end
  end)
  swap({ 0 })
  local queue = {}
  collectgarbage()

  for turn = 1, 150 do
    array[1], map.field = { turn }, { turn }
    keyed[next(keyed) or 1] = nil
    keyed[{ turn }] = true
    setmetatable(with_metatable, { turn })
    set({ turn })
    table.insert(queue, 1, { turn })
    queue[9] = nil
    collectgarbage("step", 0)
    for _ = 1, 5 do local _ = { "overwrites what was freed" } end
    expect(array[1][1], map.field[1], next(keyed)[1], getmetatable(with_metatable)[1], get()[1], swap(true))(
      turn, turn, turn, turn, turn, turn)
    expect(queue[#queue][1])(turn - #queue + 1)
  end
end)
