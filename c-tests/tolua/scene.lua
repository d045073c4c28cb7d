-- tolua++ keeps a weak table from pointers to userdata, so one object is always one value.
local node = hero()
print("identity", rawequal(node, hero()))

-- The value has the static type of the pointer until it is cast.
print("before the cast", tolua.type(node), node.frame)
local sprite = tolua.cast(node, "Sprite")
sprite.frame = 7
print("after the cast", tolua.type(sprite), sprite.frame)

-- Fields and methods are inherited, and virtual calls reach the real class.
sprite.name = "Ada"
print("inheritance", sprite:describe())

-- A field that C++ does not have goes to the environment table of the userdata.
sprite.score = 100
print("added from Lua", hero().score, tolua.getpeer(sprite).score)

-- The collector owns what new_local makes, and deletes it once it is unreachable.
local function spawn(count)
  local sprites = {}
  for i = 1, count do sprites[i] = Sprite:new_local("spark") end
  print("spawned", Node.alive)
  return sprites[1]
end
Survivor = spawn(100)
collectgarbage()
collectgarbage()
print("collected", Node.alive)
