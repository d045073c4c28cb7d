local candidate = Candidate("word", 0, 2, "你好", "a greeting")
candidate.quality = 2.5
print(candidate.type, candidate.text, candidate.comment, candidate.quality, utf8.len(candidate.text))

local list = ConfigList()
for i = 1, 100 do list:append(ConfigValue("item " .. i).element) end
collectgarbage()
print(list.size, list:get_value_at(41).value)

local keys = coroutine.wrap(function()
  for _, name in ipairs { "Control+a", "space" } do coroutine.yield(KeyEvent(name)) end
end)
for key in keys do print(key:repr(), key:ctrl()) end
print("workload complete")
