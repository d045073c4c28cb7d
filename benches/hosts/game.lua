-- The script of game.c. Each entity has state that lasts, and makes garbage in every frame.
local GRAVITY = Vector(0, -0.5)

return function(id)
  local inventory, trail, ticks = {}, {}, 0
  for slot = 1, 12 do inventory[slot] = { name = "item " .. id + slot, count = slot } end

  return function(entity, seconds)
    local velocity = entity.velocity
    local position = entity.position + velocity * seconds
    if position.y < 0 then
      velocity.y = -velocity.y
      entity:hurt(velocity:dot(GRAVITY) * 0.125)
    end
    entity.position, entity.velocity = position, velocity + GRAVITY
    if entity.health < 50 then entity.health = 100 + #inventory end
    ticks = ticks + 1
    trail[ticks % 8 + 1] = { x = position.x, y = position.y }
  end
end
