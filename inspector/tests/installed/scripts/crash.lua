local function doomed(reason)
  crash()
end
hoard = { ("x"):rep(3e6) }
doomed("no reason")
