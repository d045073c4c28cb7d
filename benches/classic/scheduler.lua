-- A kernel that runs tasks of four classes by priority, and passes packets between their linked queues.
local TICKS = 600000

local function class(parent)
  local own = setmetatable({}, parent)
  own.__index = own
  return own
end

local Task = class()
function Task.new(kind, kernel, priority, fields)
  local task = setmetatable(fields, kind)
  task.kernel, task.priority, task.is_held, task.inbox, task.handled = kernel, priority, false, false, 0
  kernel:add(task)
  return task
end
function Task:is_ready() return self.inbox and not self.is_held end
function Task:receive(packet)
  packet.link = false
  local last = self.inbox
  if not last then self.inbox = packet return end
  while last.link do last = last.link end
  last.link = packet
end
function Task:take()
  local packet = self.inbox
  self.inbox, self.handled = packet.link, self.handled + 1
  return packet
end
function Task:send(packet, receiver)
  packet.sender = self
  receiver:receive(packet)
  return receiver.priority > self.priority and receiver or self
end

local Clock = class(Task)
function Clock:is_ready() return true end
function Clock:run()
  self.state = (self.state * 75 + 74) % 65537
  local device = self.devices[self.state % #self.devices + 1]
  device.is_held = false
  return device
end

local Worker = class(Task)
function Worker:run()
  local packet = self:take()
  for index = 1, #packet.data do
    self.letter = self.letter % 26 + 1
    packet.data[index] = self.letter
  end
  packet.position, self.turn = 0, self.turn % #self.drivers + 1
  return self:send(packet, self.drivers[self.turn])
end

local Driver = class(Task)
function Driver:run()
  local packet = self:take()
  packet.position = packet.position + 1
  return self:send(packet, packet.position > #packet.data and self.worker or self.device)
end

local Device = class(Task)
function Device:run()
  local packet = self:take()
  self.sum, self.is_held = (self.sum * 3 + packet.data[packet.position]) % 1000003, true
  return self:send(packet, packet.sender)
end

local Kernel = class()
function Kernel:add(task)
  local before = self
  while before.next and before.next.priority > task.priority do before = before.next end
  task.next, before.next = before.next, task
end
function Kernel:run(ticks)
  local task = self.next
  while ticks > 0 do
    if task:is_ready() then task, ticks = task:run(), ticks - 1 else task = task.next end
  end
end

local kernel, devices, drivers = setmetatable({ next = false }, Kernel), {}, {}
local worker = Task.new(Worker, kernel, 1, { letter = 0, turn = 0, drivers = drivers })
for index = 1, 3 do
  devices[index] = Task.new(Device, kernel, 10 + index, { sum = 0 })
  drivers[index] = Task.new(Driver, kernel, 1 + index, { worker = worker, device = devices[index] })
end
Task.new(Clock, kernel, 0, { state = 1, devices = devices })
for _ = 1, 5 do worker:receive { data = { 0, 0, 0, 0 }, position = 0, sender = worker, link = false } end
kernel:run(TICKS)
print(worker.handled, devices[1].sum, devices[2].sum, devices[3].sum)
