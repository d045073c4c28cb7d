local kinds = { "heat", "light", "sound" }
local sensor = Proto("sensor", "Sensor report")
local fields = {
  kind = ProtoField.uint8("sensor.kind", "Kind", base.DEC, kinds),
  id = ProtoField.uint16("sensor.id", "Identifier", base.HEX),
  name = ProtoField.string("sensor.name", "Name"),
}
sensor.fields = { fields.kind, fields.id, fields.name }
local first = ProtoExpert.new("sensor.first", "First report", expert.group.SEQUENCE, expert.severity.NOTE)
sensor.experts = { first }

local function ranges(buffer)
  return coroutine.wrap(function()
    coroutine.yield("kind", buffer(0, 1))
    coroutine.yield("id", buffer(1, 2))
    coroutine.yield("name", buffer(4, buffer(3, 1):uint()))
  end)
end

function sensor.dissector(buffer, packet, root)
  local tree = root:add(sensor, buffer())
  local kind = kinds[buffer(0, 1):uint()] or error "unknown kind"
  for name, range in ranges(buffer) do tree:add(fields[name], range) end
  if packet.number == 1 then tree:add_proto_expert_info(first) end
  packet.cols.info = ("%s %08x %s"):format(kind, bit32.rrotate(buffer(0, 4):uint(), 5), buffer:bytes():tohex())
  if packet.number % 64 == 0 then collectgarbage() end
end
DissectorTable.get("udp.port"):add(49999, sensor)

local id, tap, total = Field.new "sensor.id", Listener.new "udp", UInt64(0)
function tap.packet()
  if id() then total = total * 31 + id().value end
end
function tap.draw()
  print(total, Struct.unpack(">I2s", Struct.pack(">I2s", 513, "packed")))
  print(pcall(ProtoField.uint8, "no spaces allowed"))
  print(pcall(Field.new, "sensor.kind"))
  print "workload complete"
end
