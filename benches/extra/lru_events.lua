-- An LRU cache with expiry, built on a linked list, that reports through an event emitter.
local LOOKUPS, CAPACITY, LIFETIME = 140000, 2000, 9000

local seed = 53
local function random(n)
  seed = seed * 16807 % 2147483647
  return seed % n + 1
end

local Emitter = {}
Emitter.__index = Emitter

function Emitter:on(event, listener)
  self.listeners[event] = self.listeners[event] or {}
  table.insert(self.listeners[event], listener)
end

-- Replaces the list, so that a listener can be removed while its event is being emitted.
function Emitter:off(event, listener)
  local kept = {}
  for _, other in ipairs(self.listeners[event]) do
    if other ~= listener then kept[#kept + 1] = other end
  end
  self.listeners[event] = kept
end

function Emitter:once(event, listener)
  local function wrapper(...)
    self:off(event, wrapper)
    return listener(...)
  end
  self:on(event, wrapper)
end

function Emitter:emit(event, ...)
  for _, listener in ipairs(self.listeners[event] or {}) do listener(...) end
end

local Cache = setmetatable({}, Emitter)
Cache.__index = Cache

function Cache.new(capacity)
  local ring = {}
  ring.newer, ring.older = ring, ring
  return setmetatable({ listeners = {}, entries = {}, ring = ring, room = capacity }, Cache)
end

local function unlink(entry) entry.newer.older, entry.older.newer = entry.older, entry.newer end

function Cache:touch(entry)
  local ring = self.ring
  entry.newer, entry.older = ring, ring.older
  ring.older.newer = entry
  ring.older = entry
end

function Cache:drop(entry, reason)
  unlink(entry)
  self.entries[entry.key], self.room = nil, self.room + 1
  self:emit("drop", entry.key, entry.value, reason)
end

function Cache:fetch(key, now, produce)
  local entry = self.entries[key]
  if entry and entry.expires > now then
    unlink(entry)
    self:emit("hit", key)
  else
    if entry then self:drop(entry, "expired") end
    if self.room == 0 then self:drop(self.ring.newer, "evicted") end
    entry = { key = key, value = produce(key), expires = now + LIFETIME }
    self.entries[key], self.room = entry, self.room - 1
    self:emit("miss", key, entry.value)
  end
  self:touch(entry)
  return entry.value
end

local cache, sum = Cache.new(CAPACITY), 0
local counts = setmetatable({}, { __index = function() return 0 end })
local function count(name, amount) counts[name] = counts[name] + (amount or 1) end
cache:on("hit", function() count("hits") end)
cache:on("miss", function(_, value) count("weight", value.weight) end)
cache:on("drop", function(_, value) count("weight", -value.weight) end)
cache:on("drop", function(_, _, reason) count(reason) end)

local function load_profile(key) return { name = key:upper(), weight = random(64) } end
for now = 1, LOOKUPS do
  if now % 50 == 0 then cache:once("drop", function(key) count("sampled", #key) end) end
  local profile = cache:fetch("profile:" .. random(random(random(20000))), now, load_profile)
  sum = (sum * 31 + profile.weight + #profile.name) % 1000000007
end
for _, name in ipairs({ "hits", "weight", "expired", "evicted", "sampled" }) do
  sum = (sum * 31 + counts[name]) % 1000000007
end
print(string.format("lru_events %d", sum))
