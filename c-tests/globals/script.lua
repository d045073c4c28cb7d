print(player.name .. " is in the " .. level .. " with " .. lives .. " lives")
print("carrying " .. table.concat(player, " and "))

print(sum_and_mean(1, 2, 4.5))
print(pcall(function() sum_and_mean(1, "two") end))

local bakery, bank = new_dispenser("bakery"), new_dispenser("bank")
print(bakery(), bakery(), bank(), bakery())
