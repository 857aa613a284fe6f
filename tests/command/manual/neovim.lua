-- Does what a user would: reads a diagnostic, retypes the name with completion, renames it, and saves. Notes what it sees in seen.txt.

local seen = {}

local function line()
  return vim.api.nvim_get_current_line()
end

-- Yields to Neovim's own loop, since typed keys are not handled during `vim.wait`.
local function await(what, condition)
  local user = coroutine.running()
  for _ = 1, 600 do
    if condition() then
      return
    end
    vim.defer_fn(function()
      coroutine.resume(user)
    end, 100)
    coroutine.yield()
  end
  error("gave up waiting for " .. what .. ", at: " .. line())
end

local function work()
  await("a diagnostic", function()
    return #vim.diagnostic.get(0) > 0
  end)
  local found = vim.diagnostic.get(0)[1]
  vim.api.nvim_win_set_cursor(0, { found.lnum + 1, found.col })
  table.insert(seen, "diagnostic on " .. line():sub(found.col + 1, found.end_col) .. ": " .. found.message:match("[^\n]*"))

  vim.api.nvim_input("cwHeal<C-x><C-o>")
  await("completion", function()
    return line():find("+ Health\"", 1, true)
  end)
  vim.api.nvim_input("<Esc>")
  await("the diagnostic to go", function()
    return vim.fn.mode() == "n" and #vim.diagnostic.get(0) == 0
  end)
  table.insert(seen, "completed")

  vim.lsp.buf.rename("HitPoints")
  await("the rename", function()
    return line():find("+ HitPoints\"", 1, true)
  end)
  vim.cmd("silent wall")
  table.insert(seen, "renamed")
end

coroutine.wrap(function()
  local _, failure = pcall(work)
  table.insert(seen, failure)
  vim.fn.writefile(seen, "seen.txt")
  vim.cmd("qall!")
end)()
