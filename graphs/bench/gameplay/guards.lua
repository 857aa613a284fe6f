-- Each chain is a coroutine that yields how many frames of 1/64 s to sleep, in a wheel with a bucket for each frame.
-- Those that yield 0 run first in the next frame.
local arg = arg or { ... } -- Luau has no `arg`
local floor, sqrt, min, max, wrap, wait = math.floor, math.sqrt, math.min, math.max, coroutine.wrap, coroutine.yield
local STIMULI = { "Footstep", "Footstep", "Crash", "Smoke", "Bribe" }
local SLOTS = 32
local game, wheel, soon, frame = { seed = 42, alarms = 0, thief = { x = 0.0, y = 0.0, z = 0.0 } }, {}, {}, 0
for s = 1, SLOTS do wheel[s] = {} end
local function roll(owner, sides)
  local seed = owner.seed * 48271 % 2147483647
  owner.seed = seed
  return seed % sides
end
local function resume(chain, guard)
  local frames = chain(guard)
  local bucket = frames == 0 and soon or wheel[(frame + frames) % SLOTS + 1]
  bucket[#bucket + 1] = chain
end
local function distance(a, b)
  local x, y, z = a.x - b.x, a.y - b.y, a.z - b.z
  return sqrt(x * x + y * y + z * z)
end

local Guard = {}
Guard.__index = Guard
function Guard:turn(degrees) self.facing = (self.facing + degrees) % 360 end
function Guard:choose(otherwise)
  return self.stamina < 20 and "rest" or self.suspicion >= 60 and "fight" or self.suspicion >= 25 and "search" or otherwise
end
function Guard:think()
  while true do self.state = self:choose(self[self.state](self)) end
end
function Guard:pulse()
  while true do
    wait(8)
    self.suspicion = min(max(self.suspicion - 2, 0), 100)
    self.stamina = min(self.stamina + (self.state == "rest" and 12 or 1), 100)
  end
end
function Guard:idle()
  wait(4 + roll(self, 12))
  self.bored = not self.bored
  if not self.bored then
    self:turn(-45)
    wait(4)
    self:turn(100)
    wait(6)
  end
  return "patrol"
end
function Guard:patrol()
  local at, post = self.location, self.post
  local x, y, z = at.x, at.y, at.z
  local to_x = post.x + roll(self, 21) - 10
  local to_y = post.y + roll(self, 21) - 10
  for step = 0, 32 do
    if step > 0 then wait(0) end
    local alpha = step / 32
    at.x, at.y, at.z = x + alpha * (to_x - x), y + alpha * (to_y - y), z + alpha * (post.z - z)
    if self.watching and distance(at, game.thief) < 18 then self.suspicion = self.suspicion + 3 end
  end
  self.stamina = self.stamina - 12
  return "idle"
end
function Guard:search()
  for i = 1, 4 do
    self:turn(i * 30)
    wait(3)
    if self.suspicion >= 60 then break end
  end
  self.suspicion = self.suspicion - 5
  return "patrol"
end
function Guard:fight()
  if not self.shouted then self.shouted, game.alarms = true, game.alarms + 1 end
  wait(5)
  self.combo = self.combo % 3 + 1
  self.blows = self.blows + (self.combo == 3 and 3 or 1)
  self.stamina = self.stamina - 9
  wait(2)
  return "idle"
end
function Guard:rest()
  self.shouted = false
  while self.stamina < 80 do wait(4) end
  self.watching = true
  return "idle"
end
function Guard:sense(kind)
  if kind == "Footstep" then
    self.suspicion = self.suspicion + 8
  elseif kind == "Crash" then
    self.suspicion, self.watching = self.suspicion + 30, true
  elseif kind == "Smoke" then
    self.watching = not self.watching
  elseif kind == "Bribe" and self.bribes < 3 then
    self.bribes, self.suspicion = self.bribes + 1, 0
  end
end

local function run(n, frames)
  local guards = {}
  for id = 0, n - 1 do
    local x, y = id * 7 % 100 + 0.0, id * 13 % 97 + 0.0
    local guard = setmetatable({ seed = id * 7919 + 1, post = { x = x, y = y, z = 0.0 }, location = { x = x, y = y, z = 0.0 },
      state = "idle", facing = 0, suspicion = 0, stamina = 100, blows = 0, combo = 0, bribes = 0, bored = false, shouted = false,
      watching = true }, Guard)
    resume(wrap(guard.think), guard)
    resume(wrap(guard.pulse), guard)
    guards[id + 1] = guard
  end
  for now = 1, frames - 1 do -- the last frame opens with the checksum
    frame = now
    game.thief.x, game.thief.y = now % 400 * 0.25, now % 776 * 0.125
    for i = 1, floor(n / 25) do guards[roll(game, n) + 1]:sense(STIMULI[(now + i) % 5 + 1]) end
    local first, due = soon, wheel[now % SLOTS + 1]
    soon, wheel[now % SLOTS + 1] = {}, {}
    for i = 1, #first do resume(first[i]) end
    for i = 1, #due do resume(due[i]) end
  end
  local sum = 0
  for _, g in ipairs(guards) do sum = (sum * 31 + g.suspicion + g.blows * 3 + g.facing + floor(g.location.x) + 1000) % 1000003 end
  return (sum + game.alarms) % 1000003
end
print(run(tonumber(arg[1]) or 1000, tonumber(arg[2]) or 750))
