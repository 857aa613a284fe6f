-- The twin of calls.ron.
local host_add = ...

local function call_host(count)
  local add, sum = host_add, 0
  for _ = 1, count do
    sum = add(sum, 1)
  end
  return sum
end

local function script_add(a, b)
  return a + b
end

return call_host, script_add
