local json, simplexml = require "dkjson", require "simplexml"

local function show(...)
  local values = table.pack(...)
  for i = 1, values.n do values[i] = tostring(values[i]) end
  io.stdout:write(table.concat(values, "\t"), "\n"):flush()
end

local function report()
  vlc.playlist.add { { path = vlc.strings.make_uri(config.album) } }
  local function tracks() return vlc.playlist.get("playlist", false).children end
  while #tracks() < 3 do vlc.misc.mwait(vlc.misc.mdate() + 10000) end
  for _, track in ipairs(tracks()) do show(track.name, track.path) end

  local lines = coroutine.wrap(function()
    for _ = 1, 40 do
      local stream = vlc.memory_stream "#ALBUM\nOverture|61\nInterlude|185\nFinale|42\n"
      for line in stream.readline, stream do coroutine.yield(line) end
      collectgarbage()
    end
  end)
  local rows = {}
  for line in lines do rows[#rows + 1] = { #rows / 4, line } end
  local text = json.encode(rows)
  show(#text, text:sub(-50), json.decode(text)[123][2], json.decode "[1,")

  local tree = simplexml.parse_string '<album year="1999"><track>One</track><track>Two</track></album>'
  show(tree.name, tree.attributes.year, tree.children[2].children[1])

  local core = vlc.object.libvlc()
  vlc.var.create(core, "greeting", "hello")
  vlc.var.set(core, "greeting", vlc.strings.convert_xml_special_chars "<&>")
  show(vlc.var.get(core, "greeting"))
  show(pcall(vlc.var.get, {}, "greeting"))
  show(pcall(vlc.playlist.add, 1))
  show "workload complete"
end

show(xpcall(report, debug.traceback))
vlc.misc.quit()
