-- Cards never change, so a copy of a side shares them, and a wounded minion is replaced.
local arg = arg or { ... } -- Luau has no `arg`
local min, abs, insert, remove, sort, unpack = math.min, math.abs, table.insert, table.remove, table.sort, table.unpack or unpack
local function roll(owner, sides)
  local seed = owner.seed * 48271 % 2147483647
  owner.seed = seed
  return seed % sides
end
local function card(cost, attack, health, title) return { cost = cost, attack = attack, health = health, title = title } end
local COLLECTION = { card(1, 1, 2, "Squire"), card(1, 2, 1, "Rat"), card(2, 3, 2, "Wolf"), card(2, 0, 7, "Wall"),
  card(2, 0, 6, "Potion"), card(3, 3, 4, "Archer"), card(3, 6, 0, "Fireball"), card(4, 4, 5, "Knight"), card(4, 2, 8, "Troll"),
  card(5, 6, 4, "Mage"), card(6, 6, 7, "Giant"), card(8, 9, 9, "Dragon") }
local function cheaper(a, b)
  if a.cost ~= b.cost then return a.cost < b.cost end
  if a.attack ~= b.attack then return a.attack < b.attack end
  return a.health < b.health
end
local function shuffled(cards, owner)
  local pile = {}
  for _ = 1, 3 do
    for i = 1, #cards do pile[#pile + 1] = cards[i] end
  end
  for i = 2, #pile do
    local j = roll(owner, i) + 1
    pile[i], pile[j] = pile[j], pile[i]
  end
  return pile
end
local function copy(side)
  return { life = side.life, mana = side.mana, hand = { unpack(side.hand) }, board = { unpack(side.board) } }
end
local function strength(side)
  local sum, board = side.life + #side.hand, side.board
  for i = 1, #board do sum = sum + board[i].attack * 2 + board[i].health end
  return sum
end
local function hit(victim, damage)
  local front = victim.board[1]
  if not front then
    victim.life = victim.life - damage
  elseif front.health <= damage then
    remove(victim.board, 1)
  else
    victim.board[1] = card(front.cost, front.attack, front.health - damage, front.title)
  end
end
-- A choice of 0 passes.
local function play(me, foe, choice)
  me, foe = copy(me), copy(foe)
  local board = me.board
  for i = 1, #board do hit(foe, board[i].attack) end
  if choice > 0 then
    local played = remove(me.hand, choice)
    if played.title == "Fireball" then
      hit(foe, played.attack)
    elseif played.title == "Potion" then
      me.life = min(me.life + played.health, 30)
    elseif played.title == "Wall" then
      insert(board, 1, played)
    else
      board[#board + 1] = played
    end
  end
  me.mana = min(me.mana + 1, 8)
  return me, foe
end
local function search(me, foe, depth)
  if depth == 0 or me.life <= 0 then return strength(me) - strength(foe) - (me.life <= 0 and 1000 or 0), 0 end
  local best, pick, hand = -100000, 0, me.hand
  for choice = 0, #hand do
    if choice == 0 or hand[choice].cost <= me.mana then
      local new_me, new_foe = play(me, foe, choice)
      local score = -search(new_foe, new_me, depth - 1)
      if score > best then best, pick = score, choice end
    end
  end
  return best, pick
end

local Table = {}
Table.__index = Table
function Table:draw(side)
  local hand, deck = side.hand, self.deck
  while #hand < 4 and #deck > 0 do hand[#hand + 1] = remove(deck, 1) end
  sort(hand, cheaper)
end
function Table:new_game()
  self.deck = shuffled(COLLECTION, self)
  self.active = { life = 30, mana = 1, hand = {}, board = {} }
  self.waiting = { life = 30, mana = 2, hand = {}, board = {} }
  self:draw(self.waiting)
  self.games = self.games + 1
end
function Table:tick()
  self:draw(self.active)
  local score, choice = search(self.active, self.waiting, 3)
  self.waiting, self.active = play(self.active, self.waiting, choice)
  self.record = (self.record * 31 + abs(score) + choice) % 1000003
  if self.active.life <= 0 or #self.deck == 0 then self:new_game() end
end

local function run(n, frames)
  local tables = {}
  for id = 0, n - 1 do
    tables[id + 1] = setmetatable({ seed = id * 7919 + 1, games = 0, record = 0 }, Table)
    tables[id + 1]:new_game()
  end
  for _ = 1, frames - 1 do -- the last frame opens with the checksum
    for i = 1, n do tables[i]:tick() end
  end
  local sum = 0
  for _, t in ipairs(tables) do sum = (sum * 31 + t.record + t.games) % 1000003 end
  return sum
end
print(run(tonumber(arg[1]) or 15, tonumber(arg[2]) or 200))
