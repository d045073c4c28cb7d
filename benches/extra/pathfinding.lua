-- A* over a tile map with walls and rough ground, with a binary heap as the open set.
local SIZE, SEARCHES = 96, 70

local seed = 43
local function random(n)
  seed = seed * 16807 % 2147483647
  return seed % n + 1
end

local Heap = {}
Heap.__index = Heap

function Heap.new(before) return setmetatable({ items = {}, size = 0, before = before }, Heap) end

function Heap:push(item)
  self.size = self.size + 1
  local items, index = self.items, self.size
  while index > 1 do
    local parent = math.floor(index / 2)
    if not self.before(item, items[parent]) then break end
    items[index], index = items[parent], parent
  end
  items[index] = item
end

function Heap:pop()
  local items = self.items
  local top, last, index = items[1], items[self.size], 1
  items[self.size], self.size = nil, self.size - 1
  while index * 2 <= self.size do
    local child = index * 2
    if child < self.size and self.before(items[child + 1], items[child]) then child = child + 1 end
    if not self.before(items[child], last) then break end
    items[index], index = items[child], child
  end
  if self.size > 0 then items[index] = last end
  return top
end

local map = {}
for y = 1, SIZE do
  map[y] = {}
  for x = 1, SIZE do map[y][x] = { x = x, y = y, wall = random(5) == 1, cost = random(3) } end
end

local directions = { { 1, 0 }, { 0, 1 }, { -1, 0 }, { 0, -1 } }
local function neighbours(tile)
  local found = {}
  for _, direction in ipairs(directions) do
    local row = map[tile.y + direction[2]]
    local other = row and row[tile.x + direction[1]]
    if other and not other.wall then table.insert(found, other) end
  end
  return found
end

local function distance(a, b) return math.abs(a.x - b.x) + math.abs(a.y - b.y) end
local function cheaper(a, b) return a.estimate < b.estimate end

local function search(start, goal)
  local open, costs, previous, closed = Heap.new(cheaper), { [start] = 0 }, {}, {}
  open:push({ tile = start, estimate = distance(start, goal) })
  while open.size > 0 do
    local tile = open:pop().tile
    if tile == goal then
      local path = {}
      while tile do path[#path + 1], tile = tile, previous[tile] end
      return path, costs[goal]
    elseif not closed[tile] then
      closed[tile] = true
      for _, other in ipairs(neighbours(tile)) do
        local cost = costs[tile] + other.cost
        if cost < (costs[other] or math.huge) then
          costs[other], previous[other] = cost, tile
          open:push({ tile = other, estimate = cost + distance(other, goal) })
        end
      end
    end
  end
  return {}, 0
end

local function free_tile()
  local tile
  repeat
    local row = map[random(SIZE)]
    tile = row[random(SIZE)]
  until not tile.wall
  return tile
end

local sum = 0
for _ = 1, SEARCHES do
  local start = free_tile()
  local path, cost = search(start, free_tile())
  sum = (sum * 31 + #path * 1000 + cost) % 1000000007
end
print(string.format("pathfinding %d", sum))
