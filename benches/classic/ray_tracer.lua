-- Spheres over a plane, with shadows and reflections. Every step makes vectors, through metamethods.
local WIDTH, DEPTH = 130, 3
local sqrt, huge = math.sqrt, math.huge

local Vector = {}
Vector.__index = Vector
local function vector(x, y, z) return setmetatable({ x = x, y = y, z = z }, Vector) end
function Vector.__add(a, b) return vector(a.x + b.x, a.y + b.y, a.z + b.z) end
function Vector.__sub(a, b) return vector(a.x - b.x, a.y - b.y, a.z - b.z) end
function Vector.__mul(a, factor) return vector(a.x * factor, a.y * factor, a.z * factor) end
function Vector:dot(other) return self.x * other.x + self.y * other.y + self.z * other.z end
function Vector:unit() return self * (1 / sqrt(self:dot(self))) end

local Sphere = {}
Sphere.__index = Sphere
function Sphere:distance(origin, direction)
  local towards = self.centre - origin
  local along = towards:dot(direction)
  local inside = self.radius * self.radius - towards:dot(towards) + along * along
  if along < 0 or inside < 0 then return huge end
  return along - sqrt(inside)
end
function Sphere:normal(point) return (point - self.centre):unit() end

local Plane = {}
Plane.__index = Plane
function Plane:distance(origin, direction)
  local approach = self.up:dot(direction)
  if approach >= 0 then return huge end
  return (self.height - self.up:dot(origin)) / approach
end
function Plane:normal() return self.up end

local scene = { setmetatable({ up = vector(0.0, 1.0, 0.0), height = -1.0, colour = vector(0.7, 0.7, 0.6) }, Plane) }
for index = 1, 6 do
  scene[index + 1] = setmetatable({
    centre = vector(index * 1.1 - 3.9, index % 3 * 0.4 - 0.3, 4.0 + index % 2 * 1.5),
    radius = 0.5 + index * 0.04,
    colour = vector(index / 6, 1 - index / 7, 0.5),
  }, Sphere)
end
local lamp, sky = vector(-4.0, 6.0, 0.0), vector(0.1, 0.2, 0.4)

local function nearest(origin, direction)
  local found, least = nil, huge
  for _, shape in ipairs(scene) do
    local distance = shape:distance(origin, direction)
    if distance > 1e-6 and distance < least then found, least = shape, distance end
  end
  return found, least
end

local function trace(origin, direction, depth)
  local shape, distance = nearest(origin, direction)
  if not shape then return sky end
  local point = origin + direction * distance
  local normal, to_lamp = shape:normal(point), (lamp - point):unit()
  local light = nearest(point, to_lamp) and 0.1 or 0.1 + math.max(0.0, normal:dot(to_lamp))
  local colour = shape.colour * light
  if depth == 1 then return colour end
  return colour + trace(point, direction - normal * (2 * normal:dot(direction)), depth - 1) * 0.4
end

local eye, total = vector(0.0, 0.2, 0.0), vector(0.0, 0.0, 0.0)
for row = 1, WIDTH do
  for column = 1, WIDTH do
    total = total + trace(eye, vector(column / WIDTH - 0.5, 0.4 - row / WIDTH, 0.8):unit(), DEPTH)
  end
end
print(("%.3f %.3f %.3f"):format(total.x, total.y, total.z))
