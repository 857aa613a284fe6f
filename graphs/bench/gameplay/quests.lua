-- A list of listeners is replaced when it changes, so that a broadcast need not copy it.
local arg = arg or { ... } -- Luau has no `arg`
local concat, remove, format = table.concat, table.remove, string.format
local SCRIPT = {
  "square|Narrator||{name} walks into the square with {gold} gold.||smith,elder,inn,board,guard",
  "smith|Smith||Well met, {name}. The forge is hot today.|tag:met.smith|smith.buy,smith.job,smith.wait,bye",
  "smith.buy|Smith|gold>=30&!owns.sword|A fine blade for a {title}. You had {gold} gold, {name}.|add:gold=-30;tag:owns.sword|smith,bye",
  "smith.job|Smith|!quest.ore|Bring me ore, {name}, and I will pay.|quest:ore=gather.ore|bye",
  "smith.wait|Smith|quest.ore|No ore yet? A {title} should do better.|add:patience=-1|square,bye",
  "elder|Elder||Sit down, {name}. These are dark days.|tag:met.elder|elder.wolves,elder.hunt,elder.praise,bye",
  "elder.wolves|Elder|!quest.wolves&met.smith|Wolves took our sheep. Will a {title} help us?|quest:wolves=kill.wolf|square,bye",
  "elder.hunt|Elder|owns.sword&!quest.hunt|With that sword, {name}, you could clear the woods.|quest:hunt=kill.|bye",
  "elder.praise|Elder|fame>=6|All know of {name} the {title}.|add:fame=-6;add:gold=10;tag:honoured|square",
  "inn|Innkeeper|gold>=3|A bed is three gold, {name}, and you have {gold}.|add:gold=-3;untag:tired|inn.rumour,inn.dice,bye",
  "inn.rumour|Innkeeper|met.elder&!quest.herbs|They say that the healer wants herbs.|quest:herbs=gather.herb;tag:heard.rumour|square,bye",
  "inn.dice|Gambler|gold>=12&!tired|Bad luck, {name}! Your sword will cover the rest.|add:gold=-12;untag:owns.sword;untag:honoured|inn,bye",
  "board|Notice|!quest.scout|WANTED: a {title} to scout the roads.|quest:scout=visit.|square,bye",
  "guard|Guard|tired&!honoured|Move along, {name}.|add:patience=1|bye",
  "bye|Narrator||{name} the {title} takes the road again.|tag:tired|",
}
local ADMIRED = { honoured = true, ["owns.sword"] = true, ["medal.kill"] = true, ["heard.rumour"] = true }
local DEEDS = { "kill.wolf", "kill.bandit", "gather.ore", "gather.herb", "visit.ruins", "visit.mill" }
local TITLES = { "stranger", "traveller", "friend", "champion", "legend" }
local lines = {}
local function roll(owner, sides)
  local seed = owner.seed * 48271 % 2147483647
  owner.seed = seed
  return seed % sides
end

local Quest = {}
Quest.__index = Quest
function Quest:accept()
  self.owner.tags["quest." .. self.id] = true
  self.owner:bind(self)
end
function Quest:heard(topic, amount)
  if topic:sub(1, #self.goal) ~= self.goal then return end
  local owner = self.owner
  self.done = self.done + amount
  owner:write(format("Quest %s: %d of %d", self.id, self.done, self.needed))
  if self.done >= self.needed then
    owner:unbind(self)
    owner:apply("add:fame=2;add:gold=" .. self.needed * 4 .. ";untag:quest." .. self.id)
    owner.quests[self.id] = nil
    owner:broadcast("quest." .. self.id, 1)
  end
end

local Hero = {}
Hero.__index = Hero
function Hero:unbind(listener)
  local others = {}
  for _, other in ipairs(self.listeners) do
    if other ~= listener then others[#others + 1] = other end
  end
  self.listeners = others
end
function Hero:bind(listener)
  self:unbind(listener)
  self.listeners[#self.listeners + 1] = listener
end
function Hero:broadcast(topic, amount)
  local listeners = self.listeners
  for i = 1, #listeners do listeners[i]:heard(topic, amount) end
end
function Hero:flag(key) return self.flags[key] or 0 end
function Hero:add_flag(key, amount) self.flags[key] = self:flag(key) + amount end
function Hero:score() return self.shown + #concat(self.journal, " / ") + self:flag("gold") * 7 + self:flag("count.quest") * 13 end
function Hero:write(text)
  local journal = self.journal
  self.shown = self.shown + #text
  journal[#journal + 1] = text
  if #journal > 8 then remove(journal, 1) end
end
function Hero:meets(condition)
  for term in condition:gmatch("[^&]+") do
    if term:sub(1, 1) == "!" then
      if self.tags[term:sub(2)] then return false end
    else
      local key, least = term:match("^(.-)>=(.*)")
      if key then
        if self:flag(key) < tonumber(least) then return false end
      elseif not self.tags[term] then
        return false
      end
    end
  end
  return true
end
function Hero:apply(effects)
  for verb, rest in effects:gmatch("(%a+):([^;]+)") do
    if verb == "tag" then
      self.tags[rest] = true
    elseif verb == "untag" then
      self.tags[rest] = nil
    else
      local key, value = rest:match("^([^=]*)=(.*)")
      if verb == "add" then
        self:add_flag(key, tonumber(value))
      elseif verb == "quest" then
        local quest = setmetatable({ owner = self, id = key, goal = value, needed = 3 + roll(self, 5), done = 0 }, Quest)
        self.quests[key] = quest
        quest:accept()
      end
    end
  end
end
function Hero:talk()
  local line, choices = lines[self.at], {}
  self:apply(line.effects)
  for _, id in ipairs(line.next) do
    if self:meets(lines[id].condition) then choices[#choices + 1] = id end
  end
  local text = line.text:gsub("{name}", self.called):gsub("{title}", self.title):gsub("{gold}", self:flag("gold"))
  self:write(line.speaker:upper() .. ": " .. text .. " [" .. concat(choices, ", ") .. "]")
  self.at = #choices > 0 and choices[roll(self, #choices) + 1]
end
function Hero:heard(topic, amount)
  local kind = topic:match("^[^.]*")
  local key = "count." .. kind
  self:add_flag(key, amount)
  if self:flag(key) >= 40 then self.tags["medal." .. kind] = true end
end
function Hero:tick()
  if self.at then return self:talk() end
  self:broadcast(DEEDS[roll(self, 6) + 1], 1)
  if roll(self, 5) == 0 then
    local admired = 0
    for tag in pairs(ADMIRED) do
      if self.tags[tag] then admired = admired + 1 end
    end
    self.title, self.at = TITLES[admired + 1], "square"
  end
end

local function run(n, frames)
  for _, row in ipairs(SCRIPT) do
    local id, speaker, condition, text, effects, links = row:match("^(.-)|(.-)|(.-)|(.-)|(.-)|(.*)")
    lines[id] = { speaker = speaker, condition = condition, text = text, effects = effects, next = {} }
    for link in links:gmatch("[^,]+") do table.insert(lines[id].next, link) end
  end
  local heroes = {}
  for id = 0, n - 1 do
    local hero = setmetatable({ called = "Hero " .. id, seed = id * 7919 + 1, at = "square", title = "stranger", tags = {},
      flags = {}, quests = {}, journal = {}, shown = 0, listeners = {} }, Hero)
    hero:bind(hero)
    heroes[id + 1] = hero
  end
  for _ = 1, frames - 1 do -- the last frame opens with the checksum
    for i = 1, n do heroes[i]:tick() end
  end
  local sum = 0
  for _, hero in ipairs(heroes) do sum = (sum * 31 + hero:score()) % 1000003 end
  return sum
end
print(run(tonumber(arg[1]) or 200, tonumber(arg[2]) or 400))
