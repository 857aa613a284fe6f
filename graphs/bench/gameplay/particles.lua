-- Vectors are tables that change in place, with arithmetic on their components, so that a frame makes little garbage.
local arg = arg or { ... } -- Luau has no `arg`
local floor, sqrt, sin, cos, rad, pi = math.floor, math.sqrt, math.sin, math.cos, math.rad, math.pi
local GRAVITY = { x = 0.0, y = 0.0, z = -9.8 }
local HOT, COLD = { r = 1.0, g = 0.9, b = 0.4, a = 1.0 }, { r = 0.6, g = 0.1, b = 0.0, a = 0.0 }
-- Unreal's random stream. The multiplier is split in two, so that each product fits a double.
local function random(owner, low, high)
  local seed = owner.seed
  seed = (seed * 33845 + seed * 2995 % 65536 * 65536 + 907633515) % 4294967296
  owner.seed = seed
  return low + (high - low) * (floor(seed / 512) / 8388608)
end
local function vector(x, y, z) return { x = x, y = y, z = z } end
local function length(v) return sqrt(v.x * v.x + v.y * v.y + v.z * v.z) end
local function transform_direction(t, x, y, z)
  local roll, pitch, yaw = rad(t.roll), rad(t.pitch), rad(t.yaw)
  local sr, cr, sp, cp, sy, cy = sin(roll), cos(roll), sin(pitch), cos(pitch), sin(yaw), cos(yaw)
  return cp * cy * x + (sr * sp * cy - cr * sy) * y - (cr * sp * cy + sr * sy) * z,
    cp * sy * x + (sr * sp * sy + cr * cy) * y + (cy * sr - cr * sp * sy) * z,
    sp * x - sr * cp * y + cr * cp * z
end
local function transform_location(t, x, y, z)
  x, y, z = transform_direction(t, x * t.scale.x, y * t.scale.y, z * t.scale.z)
  return x + t.location.x, y + t.location.y, z + t.location.z
end
local function integrate(body, fx, fy, fz, dt)
  local p, v = body.position, body.velocity
  local x, y, z = v.x + (fx - v.x * 0.4) * dt, v.y + (fy - v.y * 0.4) * dt, v.z + (fz - v.z * 0.4) * dt
  local speed = sqrt(x * x + y * y + z * z)
  if speed > 12 then x, y, z = x * 12 / speed, y * 12 / speed, z * 12 / speed end
  p.x, p.y, p.z = p.x + x * dt, p.y + y * dt, p.z + z * dt
  if p.z < 0 then p.z, x, y, z = -p.z, x * 0.8, y * 0.8, z * -0.5 end
  v.x, v.y, v.z = x, y, z
end
local function relax(first, second, rest)
  local a, b = first.position, second.position
  local x, y, z = b.x - a.x, b.y - a.y, b.z - a.z
  local gap = sqrt(x * x + y * y + z * z)
  if gap <= rest then return end
  local pull = (gap - rest) * 0.5 / gap
  x, y, z = x * pull, y * pull, z * pull
  a.x, a.y, a.z, b.x, b.y, b.z = a.x + x, a.y + y, a.z + z, b.x - x, b.y - y, b.z - z
end

local Fountain = {}
Fountain.__index = Fountain
function Fountain.new(id)
  local base = { location = vector(cos(rad(id * 25)) * 20, sin(rad(id * 25)) * 20, 1.0), roll = 5.0, pitch = 0.0, yaw = id * 40.0,
    scale = vector(1.5, 1.5, 1.5) }
  local rope = {}
  for i = 0, 15 do
    local x, y, z = transform_location(base, 1.0, 0.0, 4 - i * 0.15)
    rope[i + 1] = { position = vector(x, y, z), previous = vector(x, y, z) }
  end
  return setmetatable({ seed = id * 7919 + 1, base = base, sparks = {}, rope = rope }, Fountain)
end
function Fountain:measure()
  local total = 0.0
  for _, spark in ipairs(self.sparks) do total = total + length(spark.position) + spark.width + spark.tint.g end
  return total + length(self.rope[#self.rope].position) * 10
end
function Fountain:emit()
  local angle = random(self, 0.0, 2 * pi)
  local speed = random(self, 4.0, 13.0)
  local x, y, z = transform_direction(self.base, cos(angle) * 0.4, sin(angle) * 0.4, 1.0)
  self.sparks[#self.sparks + 1] = { position = vector(transform_location(self.base, 0.5, 0.0, 1.0)),
    velocity = vector(x * speed, y * speed, z * speed), age = 0.0, life = random(self, 0.8, 2.0), width = 0.0,
    tint = { r = HOT.r, g = HOT.g, b = HOT.b, a = HOT.a } }
end
function Fountain:move_sparks(dt)
  local sparks, centre = self.sparks, self.base.location
  for i = #sparks, 1, -1 do
    local spark = sparks[i]
    spark.age = spark.age + dt
    local share = spark.age / spark.life
    if share >= 1 then
      sparks[i] = sparks[#sparks]
      sparks[#sparks] = nil
    else
      local p, tint = spark.position, spark.tint
      integrate(spark, GRAVITY.x - 1.5 * (p.y - centre.y), GRAVITY.y + 1.5 * (p.x - centre.x), GRAVITY.z, dt)
      spark.width = sin(share * pi) * 0.5
      tint.r, tint.g = HOT.r + share * (COLD.r - HOT.r), HOT.g + share * (COLD.g - HOT.g)
      tint.b, tint.a = HOT.b + share * (COLD.b - HOT.b), HOT.a + share * (COLD.a - HOT.a)
    end
  end
end
function Fountain:swing_rope(dt)
  local rope, fall = self.rope, dt * dt
  for i = 1, #rope do
    local p, q = rope[i].position, rope[i].previous
    local x, y, z = p.x, p.y, p.z
    p.x = x + (x - q.x) * 0.95 + GRAVITY.x * fall
    p.y = y + (y - q.y) * 0.95 + GRAVITY.y * fall
    p.z = z + (z - q.z) * 0.95 + GRAVITY.z * fall
    q.x, q.y, q.z = x, y, z
  end
  for _ = 1, 3 do
    local top = rope[1].position
    top.x, top.y, top.z = transform_location(self.base, 1.0, 0.0, 4.0)
    for i = 2, #rope do relax(rope[i - 1], rope[i], 0.25) end
  end
end
function Fountain:tick(time, dt)
  local base = self.base
  base.pitch, base.yaw = sin(time * 2) * 15, (base.yaw + 90 * dt) % 360
  for _ = 1, 2 do self:emit() end
  self:move_sparks(dt)
  self:swing_rope(dt)
end

local function run(n, frames)
  local fountains = {}
  for id = 0, n - 1 do fountains[id + 1] = Fountain.new(id) end
  for frame = 1, frames - 1 do -- the last frame opens with the checksum
    for i = 1, n do fountains[i]:tick(frame / 64, 0.015625) end
  end
  local sum = 0
  for _, fountain in ipairs(fountains) do sum = (sum * 31 + floor(fountain:measure())) % 1000003 end
  return sum
end
print(run(tonumber(arg[1]) or 9, tonumber(arg[2]) or 300))
