-- Gravity between a star and its planets, in small steps of time. Bodies are records of floats.
local STEPS = 90000
local sqrt = math.sqrt

local function make_system()
  local bodies = { { x = 0.0, y = 0.0, z = 0.0, vx = 0.0, vy = 0.0, vz = 0.0, mass = 40.0 } }
  for index = 1, 4 do
    local radius, angle = 2.5 * 2 ^ index, index * 1.3
    local speed = sqrt(bodies[1].mass / radius)
    bodies[index + 1] = {
      x = radius * math.cos(angle), y = radius * math.sin(angle), z = 0.05 * index,
      vx = -speed * math.sin(angle), vy = speed * math.cos(angle), vz = 0.01,
      mass = 0.04 / index,
    }
  end
  return bodies
end

local function advance(bodies, dt)
  local count = #bodies
  for i = 1, count do
    local a = bodies[i]
    local x, y, z, mass = a.x, a.y, a.z, a.mass
    local vx, vy, vz = a.vx, a.vy, a.vz
    for j = i + 1, count do
      local b = bodies[j]
      local dx, dy, dz = x - b.x, y - b.y, z - b.z
      local distance = sqrt(dx * dx + dy * dy + dz * dz)
      local scale = dt / (distance * distance * distance)
      local pull, push = b.mass * scale, mass * scale
      vx, vy, vz = vx - dx * pull, vy - dy * pull, vz - dz * pull
      b.vx, b.vy, b.vz = b.vx + dx * push, b.vy + dy * push, b.vz + dz * push
    end
    a.vx, a.vy, a.vz = vx, vy, vz
    a.x, a.y, a.z = x + dt * vx, y + dt * vy, z + dt * vz
  end
end

local function energy(bodies)
  local total = 0.0
  for i, a in ipairs(bodies) do
    total = total + 0.5 * a.mass * (a.vx ^ 2 + a.vy ^ 2 + a.vz ^ 2)
    for j = i + 1, #bodies do
      local b = bodies[j]
      total = total - a.mass * b.mass / sqrt((a.x - b.x) ^ 2 + (a.y - b.y) ^ 2 + (a.z - b.z) ^ 2)
    end
  end
  return total
end

local bodies = make_system()
for _ = 1, STEPS do advance(bodies, 0.01) end
print(("%.7f"):format(energy(bodies)))
