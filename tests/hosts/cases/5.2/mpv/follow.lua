local utils = require "mp.utils"
local options = { rounds = 1 }
require("mp.options").read_options(options, "follow")

local function show(...)
  local values = table.pack(...)
  for i = 1, values.n do values[i] = utils.to_string(values[i]) end
  io.stdout:write(table.concat(values, "\t"), "\n"):flush()
end

-- The script is one coroutine, which mpv's callbacks resume.
local main
local function wake(...)
  local ok, problem = coroutine.resume(main, ...)
  if not ok then
    show(problem)
    mp.command "quit 1"
  end
end
local function await(event)
  mp.register_event(event, wake)
  local details = coroutine.yield()
  mp.unregister_event(wake)
  return details
end

mp.add_hook("on_load", 50, function()
  show("loading", mp.get_property "stream-open-filename")
  mp.set_property("stream-open-filename", "av://lavfi:sine=frequency=440:duration=1")
end)

main = coroutine.create(function()
  mp.commandv("loadfile", "tone")
  await "file-loaded"
  local track = mp.get_property_native("track-list")[1]
  show(track.type, track.codec, track["demux-samplerate"], mp.get_property_native "pause")

  mp.register_script_message("echo", wake)
  local bytes = 0
  for i = 1, options.rounds do
    mp.commandv("script-message", "echo", (utils.format_json { i, { text = ("é"):rep(i) }, i / 8 }))
    local _, text = pcall(coroutine.yield)
    bytes = bytes + #utils.parse_json(text)[2].text
    if i % 50 == 0 then collectgarbage() end
  end
  show(bytes)

  mp.add_timeout(0.01, wake)
  coroutine.yield()
  mp.command_native_async({ "expand-text", "${filename} at ${volume}" }, wake)
  show(coroutine.yield())
  mp.add_key_binding(nil, "pressed", function() wake "pressed" end)
  mp.command "script-binding follow/pressed"
  show(coroutine.yield())

  show(mp.get_property "no-such-property")
  show(utils.parse_json "[1,")
  show(pcall(mp.set_property_native, "volume", print))
  show(pcall(mp.commandv, {}))

  mp.set_property_bool("pause", false)
  show(await("end-file").reason)
  show "workload complete"
  mp.command "quit"
end)
wake()
