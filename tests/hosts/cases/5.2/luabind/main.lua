local sum = Vector(0, 0)
for i = 1, 20000 do sum = sum + Vector(i, 0.5) end
collectgarbage()
collectgarbage()
print(sum.x, sum.y, sum == Vector(200010000, 10000), alive())
print(describe(1), describe(sum))
print(pcall(describe, {}))
print(pcall(function() sum.y = 1 end))
print(pcall(refuse))

class "Dog" (Animal)
function Dog:__init(sound)
  Animal.__init(self)
  self.sound = sound
end
function Dog:speak(times)
  assert(times > 0, "nothing to say")
  return self.sound:rep(times, " ") .. Animal.speak(self, times)
end
print(ask(Animal(), 1), ask(Dog "woof", 3))
print(pcall(ask, Dog "woof", 0))

local step = coroutine.wrap(function(n)
  while true do n = select(2, pcall(yield_twice, n)) end
end)
print(step(1), step(5), step(21))

function fail(vector) error("at " .. vector.x) end
print "workload complete"
