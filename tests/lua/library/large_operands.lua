-- no-stress: it makes thousands of strings
-- Functions that change their method with the size of an operand, on both sides of each change.
local load, unpack = loadstring or load, unpack or table.unpack

do -- A plain search, with any number of false starts before its match.
  for _, needle in ipairs { "ab", "aab", "abca", ("a"):rep(70) .. "b" } do
    for _, filler in ipairs { "a", "ax", "a" .. ("x"):rep(300) } do
      for count = 0, 40 do
        local before = filler:rep(count) .. "-"
        assert((before .. needle .. "a"):find(needle, 1, true) == #before + 1)
        assert((before .. needle):find(needle) == #before + 1)
        assert(not (before .. needle:sub(1, -2)):find(needle, 1, true))
      end
    end
  end
  local long = ("x"):rep(100)
  assert((long .. "y"):find(long .. ".") == 1 and not (long .. "y"):find(long .. ".", 1, true))
end

do -- A set means the same before and after it is decoded.
  local sets = { "[%a_]", "[^%d,]", "[]a-c]", "[a-%%]", "[%Za]", "[^%Z]", "[a-]", "[c-a]", "[%]-]" }
  for _, set in ipairs(sets) do
    for code = 0, 255 do
      local run = string.char(code):rep(9)
      local is_member = run:find("^" .. set) ~= nil
      assert(#run:match(set .. "*") == (is_member and 9 or 0))
      assert(select(2, run:gsub(set, "")) == (is_member and 9 or 0))
      assert(select(2, run:gsub(set .. "()", "")) == (is_member and 9 or 0))
    end
  end
end

do -- A pattern that starts with bytes that may be anything.
  assert(("xxxab"):find("..b") == 3 and ("bxb"):find(".b") == 2 and not ("xb"):find("..b"))
  assert(("xxxx"):find("..$") == 3 and ("xxxy"):find(".()y") == 3 and ("xxyz"):find(".y?z") == 2)
  assert(not pcall(string.find, "xx", ".[") and not ("x"):find("..["))
end

for gap = 0, 40 do -- Balanced pairs, near and far.
  local inside = ("x"):rep(gap)
  local group = "(" .. inside .. "(" .. inside .. ")" .. inside .. ")"
  assert(("-" .. group .. ")"):match("%b()") == group and not group:sub(1, -2):find("^%b()"))
  assert(("'" .. inside .. "''"):match("%b''") == "'" .. inside .. "'")
end

do -- Many values, of which few or all are wanted.
  local values = {}
  local function check(...)
    local count = select("#", ...)
    for i = 1, count + 1 do
      local first, second = select(i, ...)
      assert(first == values[i] and second == values[i + 1])
      assert(select("#", select(i, ...)) == count - i + 1)
    end
  end
  for count = 1, 45 do
    values[count] = count % 2 == 0 and count or "v" .. count
    check(unpack(values))
  end
end

for length = 0, 300, 3 do -- Joining, where the result is new and where it exists already.
  local piece = ("p"):rep(length)
  assert(piece .. "" == piece and "" .. piece == piece and "" .. length == tostring(length))
  for round = 1, 4 do
    local number = round < 4 and 1 or length
    assert(piece .. number .. piece == ("%s%d%s"):format(piece, number, piece))
    assert(#(piece .. "-" .. piece) == 2 * length + 1 and #(piece .. "-" .. piece) == 2 * length + 1)
  end
end

do -- Code and lines that span several pieces of a dump, read back in pieces of any size.
  local source = ("x = (x or 0) + 1\n"):rep(700) .. ("\n"):rep(300) .. "error('end')"
  local chunk = string.dump(load(source, "=long"))
  for _, size in ipairs { 1, 3, 7, 1000, #chunk } do
    local next = 1 - size
    local copy = assert(_G.load(function() next = next + size return chunk:sub(next, next + size - 1) end))
    assert(string.dump(copy) == chunk and select(2, pcall(copy)) == "long:1001: end")
  end
end

for _, length in ipairs { 254, 255, 256, 257, 511, 512, 513, 1024, 5000 } do -- Long lines.
  local file, line = io.tmpfile(), ("l"):rep(length)
  file:write(line, "\n", line, "\n", line)
  file:seek("set")
  assert(file:read("*l") == line and file:read(length + 1) == line .. "\n")
  assert(file:read("*l") == line and not file:read("*l"))
  file:close()
end

if utf8 then -- Offsets, counted by blocks and by bytes.
  local text, number = utf8.char(97, 233, 8364, 128512, 98):rep(30), 0
  for position in utf8.codes(text) do
    number = number + 1
    assert(utf8.offset(text, number) == position and utf8.offset(text, 152 - number, position) == #text + 1)
    assert(not utf8.offset(text, 153 - number, position))
  end
end
