global <const> *
local lpeg, cjson, lfs = require "lpeg", require "cjson", require "lfs"

local function write(path, ...parts)
  local file <close> = assert(io.open(path, "w"))
  for i = 1, parts.n do file:write(parts[i]) end
end

assert(lfs.mkdir "tree")
for d = 1, 6 do
  assert(lfs.mkdir("tree/" .. d))
  for f = 1, 20 do
    local samples = table.create(f)
    for i = 1, f do samples[i] = d * i / 8 end
    write(("tree/%d/%02d.json"):format(d, f), cjson.encode { samples = samples }, "\n")
  end
end

local function walk(folder)
  local names = {}
  for name in lfs.dir(folder) do
    if name:sub(1, 1) ~= "." then names[#names + 1] = name end
  end
  table.sort(names)
  for _, name in ipairs(names) do
    local path = folder .. "/" .. name
    if lfs.attributes(path, "mode") == "directory" then walk(path) else coroutine.yield(path) end
  end
end

-- The same numbers through cjson and through LPeg.
local number = (lpeg.R "09" + ".") ^ 1 / tonumber
local numbers = lpeg.Ct((number + 1) ^ 0)
local bytes, decoded, matched = 0, 0, 0
for path in coroutine.wrap(function() walk "tree" end) do
  local file <close> = assert(io.open(path))
  local text = file:read "a"
  bytes = bytes + lfs.attributes(path).size
  for _, x in ipairs(cjson.decode(text).samples) do decoded = decoded + x end
  for _, x in ipairs(numbers:match(text)) do matched = matched + x end
  collectgarbage "step"
end
print(bytes, decoded, matched, decoded / 7, 0.1 + 0.2)

-- A loop closes its directory when it is left, and the collector closes the forgotten ones.
local iterate, directory, _, closing = lfs.dir "tree"
for _ in iterate, directory, nil, closing do break end
print(pcall(iterate, directory))
local function descriptors()
  local count = 0
  for _ in lfs.dir "/proc/self/fd" do count = count + 1 end
  return count
end
local before = descriptors()
for _, mode in ipairs { "generational", "incremental" } do
  collectgarbage(mode)
  for _ = 1, 200 do lfs.dir "tree" end
  collectgarbage()
  print(mode, descriptors() - before)
end

-- lfs takes the FILE pointer out of the io library's userdata.
local file = assert(io.open("tree/1/01.json", "r+"))
print(lfs.lock(file, "w"), lfs.unlock(file), lfs.setmode(file, "binary"))
file:close()
print(pcall(lfs.lock, file, "w"))
print(lfs.touch("tree/1/01.json", 1000, 2000), lfs.attributes("tree/1/01.json", "modification"))
print(lfs.link("1/01.json", "tree/link", true), lfs.symlinkattributes("tree/link", "target"))
print(lfs.rmdir "tree")
print(pcall(lfs.dir, "missing"))
print(pcall(lfs.attributes, "tree", "colour"))
print(pcall(lfs.mkdir, {}))
print("workload complete")
