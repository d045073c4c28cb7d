-- Calls through the code that tolua++ generates, and through its library.
local rows = {}

function rows.tolua_properties()
  local unit, sum = find_unit(7), 0
  for i = 1, 150000 do
    unit.health = i
    sum = sum + unit.health + unit.id + unit.tile.x
  end
  return sum
end

function rows.tolua_methods()
  local home, sum = find_unit(0), 0
  for i = 1, 120000 do
    local unit = find_unit(i)
    unit:hurt(1)
    sum = sum + home:distance(unit)
  end
  return sum
end

function rows.tolua_values()
  local unit, sum = find_unit(7), 0
  for _ = 1, 80000 do sum = sum + unit:position().x end
  return sum
end

return rows
