-- The twin of calls.ron. An object is a table, and the host's `Counter` is a userdata.
local host, counter = ...
local script = { caller = {} }

function script.call_add(count)
  local add, sum = host.add, 0
  for _ = 1, count do
    sum = add(sum, 1)
  end
  return sum
end

function script.call_same(count)
  local same, who = host.same, script.caller
  for _ = 1, count do
    who = same(who)
  end
  return who == script.caller and count or 0
end

function script.call_next(count)
  local sum = 0
  for _ = 1, count do
    sum = counter:next(sum)
  end
  return sum
end

function script.call_tally(count)
  local tally, sum = host.tally, 0
  for _ = 1, count do
    sum = tally(sum, "guard captain")
  end
  return sum
end

function script.call_title(count)
  local title, last = host.title, ""
  for _ = 1, count do
    last = title()
  end
  return last == "guard captain" and count or 0
end

function script.add(a, b)
  return a + b
end

function script.same(who)
  return who
end

function script.length(text)
  return #text
end

function script.title()
  return "guard captain"
end

return script
