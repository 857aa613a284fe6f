-- Tables cannot be keyed by content, so a cell is the number `x * size + y`, which sorts as the graph's struct does.
local arg = arg or { ... } -- Luau has no `arg`
local floor, abs = math.floor, math.abs
local FLOOR, MUD, ROCK = 1, 2, 3
local DIRECTIONS = { { x = 1, y = 0 }, { x = 0, y = 1 }, { x = -1, y = 0 }, { x = 0, y = -1 } }
local size, frames = tonumber(arg[1]) or 40, tonumber(arg[2]) or 280
local game, tiles = { seed = 42 }, {}
local function roll(owner, sides)
  local seed = owner.seed * 48271 % 2147483647
  owner.seed = seed
  return seed % sides
end
local function before(a, b) return a.estimate < b.estimate or a.estimate == b.estimate and a.cell < b.cell end
local function push(heap, lead)
  local i = #heap + 1
  while i > 1 do
    local parent = floor(i / 2)
    if not before(lead, heap[parent]) then break end
    heap[i], i = heap[parent], parent
  end
  heap[i] = lead
end
local function pop(heap)
  local top, last, n = heap[1], heap[#heap], #heap - 1
  heap[n + 1] = nil
  if n == 0 then return top end
  local i = 1
  while i * 2 <= n do
    local child = i * 2
    if child < n and before(heap[child + 1], heap[child]) then child = child + 1 end
    if not before(heap[child], last) then break end
    heap[i], i = heap[child], child
  end
  heap[i] = last
  return top
end

local function position(cell) return floor(cell / size), cell % size end
local function tile_at(x, y)
  local row = tiles[y + 1]
  return row and row[x + 1] or ROCK
end
local function neighbours(cell)
  local found, x, y = {}, position(cell)
  for i = 1, #DIRECTIONS do
    local nx, ny = x + DIRECTIONS[i].x, y + DIRECTIONS[i].y
    if tile_at(nx, ny) ~= ROCK then found[#found + 1] = nx * size + ny end
  end
  return found
end
local function scatter()
  tiles = {}
  for y = 1, size do
    local row = {}
    for x = 1, size do row[x] = roll(game, 100) < 42 and ROCK or FLOOR end
    tiles[y] = row
  end
end
local function rocks_around(x, y)
  local rocks = 0
  for dy = -1, 1 do
    for dx = -1, 1 do
      if tile_at(x + dx, y + dy) == ROCK then rocks = rocks + 1 end
    end
  end
  return rocks
end
local function smooth()
  local rows = {}
  for y = 1, size do
    local row = {}
    for x = 1, size do
      local rocks = rocks_around(x - 1, y - 1)
      row[x] = rocks >= 5 and ROCK or rocks >= 3 and MUD or FLOOR
    end
    rows[y] = row
  end
  tiles = rows
end
local function flood(start, seen)
  local queue = { start }
  seen[start] = true
  for _, cell in ipairs(queue) do
    for _, other in ipairs(neighbours(cell)) do
      if not seen[other] then seen[other], queue[#queue + 1] = true, other end
    end
  end
  return queue
end
local function find_cavern()
  local cavern, seen = {}, {}
  for y, row in ipairs(tiles) do
    for x, tile in ipairs(row) do
      local cell = (x - 1) * size + y - 1
      if tile ~= ROCK and not seen[cell] then
        local region = flood(cell, seen)
        if #region > #cavern then cavern = region end
      end
    end
  end
  return cavern
end
local function find_path(start, goal)
  local open, closed, costs, came_from = { { estimate = 0, cell = start } }, {}, { [start] = 0 }, {}
  local goal_x, goal_y = position(goal)
  while #open > 0 do
    local current = pop(open).cell
    if current == goal then
      local steps = {}
      while current ~= start do steps[#steps + 1], current = current, came_from[current] end
      local n = #steps
      for i = 1, floor(n / 2) do steps[i], steps[n + 1 - i] = steps[n + 1 - i], steps[i] end
      return steps, costs[goal]
    elseif not closed[current] then
      closed[current] = true
      for _, other in ipairs(neighbours(current)) do
        local x, y = position(other)
        local total, known = costs[current] + (tile_at(x, y) == MUD and 3 or 1), costs[other]
        if not known or total < known then
          costs[other], came_from[other] = total, current
          push(open, { estimate = total + abs(x - goal_x) + abs(y - goal_y), cell = other })
        end
      end
    end
  end
  return {}, 0
end

local function run()
  local sum, cavern, trodden, trodden_count = 0, nil, nil, 0
  for frame = 1, frames do
    if frame % 10 == 1 then
      trodden, trodden_count = {}, 0
      scatter()
      for _ = 1, 3 do smooth() end
      cavern = find_cavern()
    else
      for _ = 1, 2 do
        local start = cavern[roll(game, #cavern) + 1]
        local path, cost = find_path(start, cavern[roll(game, #cavern) + 1])
        for _, cell in ipairs(path) do
          if not trodden[cell] then trodden[cell], trodden_count = true, trodden_count + 1 end
        end
        sum = (sum * 31 + cost + #path * 7 + trodden_count) % 1000003
      end
    end
  end
  return sum
end
print(run())
