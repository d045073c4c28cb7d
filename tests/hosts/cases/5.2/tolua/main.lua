local item, offer = Item:new(2.5), Offer:new(4)
print(tolua.type(item), tolua.type(offer), item:cost(), offer:cost(7), KILO, split(7.25))
item.shelves[1], item.note = 12, "kept in Lua"
print(item.shelves[1], item.note)

local total = item
for _ = 1, 5000 do total = total + offer end
collectgarbage()
collectgarbage()
print(total.price, Item.alive)

print(pcall(item.cost, item, "many"))
print(pcall(item.cost, {}))
print(pcall(function() return item.shelves[7] end))
item:delete()
print(Item.alive)
print "workload complete"
