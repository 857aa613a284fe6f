-- Time is counted in frames of 1/64 s. Dead creeps are flagged, and swept out of the list once a frame.
local arg = arg or { ... } -- Luau has no `arg`
local floor, sqrt, max, abs, sin, cos = math.floor, math.sqrt, math.max, math.abs, math.sin, math.cos
local atan2, deg, rad = math.atan2 or math.atan, math.deg, math.rad
local ROAD = { { x = 100.0, y = 0.0 }, { x = 100.0, y = 30.0 }, { x = 0.0, y = 30.0 }, { x = 0.0, y = 60.0 }, { x = 100.0, y = 60.0 } }
local game, creeps, timers, frame = { seed = 42, gold = 0, leaks = 0 }, {}, {}, 0
local function roll(owner, sides)
  local seed = owner.seed * 48271 % 2147483647
  owner.seed = seed
  return seed % sides
end
-- A child copies its parent's members, so that a call is one look-up.
local function class(parent, c)
  for k, v in pairs(parent or {}) do
    if c[k] == nil then c[k] = v end
  end
  c.__index = c
  return c
end
local function every(period, object, method) timers[#timers + 1] = { period = period, due = period, object = object, method = method } end
local function distance(a, b)
  local x, y, z = a.x - b.x, a.y - b.y, a.z - b.z
  return sqrt(x * x + y * y + z * z)
end
local function normalize_axis(angle)
  angle = angle % 360.0
  return angle > 180.0 and angle - 360.0 or angle
end

local Creep = class(nil, { speed = 31.0, bounty = 5, altitude = 0.0, flies = false })
function Creep:take_damage(amount)
  self.health = self.health - amount
  if self.health <= 0 then game.gold, self.alive = game.gold + self.bounty, false end
end
function Creep:chill(seconds) self.thaw = frame + seconds * 64 end
function Creep:tick(dt)
  local at, goal, altitude = self.location, ROAD[self.leg], self.altitude
  local step = dt * (self.speed * (frame <= self.thaw and 0.6 or 1.0))
  local x, y, z = goal.x - at.x, goal.y - at.y, altitude - at.z
  local away = sqrt(x * x + y * y + z * z)
  if away > step then
    at.x, at.y, at.z = at.x + x / away * step, at.y + y / away * step, at.z + z / away * step
  else
    at.x, at.y, at.z = goal.x, goal.y, altitude
  end
  if away - step < 0.51 then
    self.leg = self.leg + 1
    if not ROAD[self.leg] then game.leaks, self.alive = game.leaks + 1, false end
  end
end
local Brute = class(Creep, { speed = 23.0, bounty = 12 })
function Brute:take_damage(amount) Creep.take_damage(self, max(amount - 4.0, 1.0)) end
local Flyer = class(Creep, { speed = 43.0, bounty = 8, altitude = 6.0, flies = true })

local Tower = class(nil, { range = 22.0, damage = 14.0, reload = 8 })
function Tower:can_target() return true end
function Tower:scan()
  local at, nearest, victim = self.location, self.range, nil
  for i = 1, #creeps do
    local creep = creeps[i]
    if creep.alive then
      local away = distance(at, creep.location)
      if away < nearest and self:can_target(creep) then nearest, victim = away, creep end
    end
  end
  self.victim = victim
end
function Tower:shoot() self.victim:take_damage(self.damage) end
function Tower:tick(dt)
  local heat, victim = self.heat, self.victim
  self.heat = heat * heat < 1e-8 and 0.0 or heat - heat * (dt * 1.5)
  if not (victim and victim.alive) then return end
  local at, to = self.location, victim.location
  local x, y, z = to.x - at.x, to.y - at.y, to.z - at.z
  local pitch, yaw = deg(atan2(z, sqrt(x * x + y * y))), deg(atan2(y, x))
  local up, round = normalize_axis(pitch - self.pitch), normalize_axis(yaw - self.yaw)
  if abs(up) > 1e-4 or abs(round) > 1e-4 then
    pitch, yaw = normalize_axis(self.pitch + up * (dt * 14.0)), normalize_axis(self.yaw + round * (dt * 14.0))
  end
  self.pitch, self.yaw = pitch, yaw
end
function Tower:fire()
  local victim = self.victim
  if not (victim and victim.alive) or self.heat >= 40 then return end
  local at, to, pitch, yaw = self.location, victim.location, rad(self.pitch), rad(self.yaw)
  local along = cos(pitch) * (cos(yaw) * (to.x - at.x) + sin(yaw) * (to.y - at.y)) + sin(pitch) * (to.z - at.z)
  if along / distance(at, to) > 0.9 then
    self.heat, self.shots = self.heat + 10.0, self.shots + 1
    self:shoot()
  end
end
local Cannon = class(Tower, { range = 28.0, damage = 18.0, reload = 48 })
function Cannon:can_target(creep) return not creep.flies end
function Cannon:shoot()
  local impact = self.victim.location
  for i = 1, #creeps do
    local creep = creeps[i]
    if creep.alive then
      local away = distance(impact, creep.location)
      if away < 5 then creep:take_damage(self.damage + away / 5.0 * (2.0 - self.damage)) end
    end
  end
end
local FrostTower = class(Tower, { range = 16.0, damage = 5.0, reload = 16 })
function FrostTower:shoot()
  self.victim:chill(0.75)
  Tower.shoot(self)
end

local CREEPS, TOWERS = { Creep, Brute, Flyer }, { Tower, Cannon, FrostTower }
function game:send_creep()
  local kind = CREEPS[roll(self, 3) + 1]
  creeps[#creeps + 1] = setmetatable({ alive = true, health = 150.0 + roll(self, 500), location = { x = 0.0, y = 0.0, z = 0.0 },
    leg = 1, thaw = 0.0 }, kind)
end
local function run(n, frames)
  local towers = {}
  for id = 0, n - 1 do
    local tower = setmetatable({ location = { x = id * 37 % 100 + 0.3, y = id * 11 % 60 + 0.7, z = 2.0 }, pitch = 0.0, yaw = 0.0,
      heat = 0.0, shots = 0 }, TOWERS[id % 3 + 1])
    every(12 + id % 8, tower, tower.scan)
    every(tower.reload, tower, tower.fire)
    towers[id + 1] = tower
  end
  every(2, game, game.send_creep)
  for now = 1, frames - 1 do -- the last frame opens with the checksum
    frame = now
    for i = 1, n do towers[i]:tick(0.015625) end
    local kept = 0
    for i = 1, #creeps do
      local creep = creeps[i]
      if creep.alive then
        creep:tick(0.015625)
        kept = kept + 1
        creeps[kept] = creep
      end
    end
    for i = #creeps, kept + 1, -1 do creeps[i] = nil end
    for i = 1, #timers do
      local timer = timers[i]
      if timer.due == now then
        timer.due = now + timer.period
        timer.method(timer.object)
      end
    end
  end
  local sum = 0
  for _, tower in ipairs(towers) do sum = (sum * 31 + tower.shots + floor(tower.heat + 0.5)) % 1000003 end
  return (sum + game.gold * 7 + game.leaks * 1009) % 1000003
end
print(run(tonumber(arg[1]) or 90, tonumber(arg[2]) or 1200))
