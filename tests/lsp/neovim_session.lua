-- What a user does in Neovim. It writes what they would see to $SEEN, as JSON.
local seen = {}

local function wait(condition)
  assert(vim.wait(180000, condition, 100), "timed out")
end

local function pick(title)
  local found = false
  vim.ui.select = function(items, options, choose)
    for _, item in ipairs(items) do
      if not found and options.format_item(item):find(title, 1, true) then
        found = true
        choose(item)
      end
    end
  end
  wait(function()
    vim.lsp.buf.code_action()
    return vim.wait(2000, function() return found end, 50)
  end)
end

local function session()
  wait(function() return #vim.lsp.get_active_clients() > 0 end)
  vim.fn.search("return best")
  pick("Debug with assertions")
  wait(function() return #vim.diagnostic.get(0) > 0 end)
  seen.diagnostic = vim.diagnostic.get(0)[1].message
  local hovers = vim.lsp.buf_request_sync(0, "textDocument/hover", vim.lsp.util.make_position_params(0, "utf-16"), 180000)
  seen.hover = select(2, next(hovers)).result.contents.value
  pick(">=")
  wait(function() return #vim.diagnostic.get(0) == 0 end)
  seen.text = table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), "\n") .. "\n"
end

seen.error = select(2, pcall(session))
vim.fn.writefile({ vim.fn.json_encode(seen) }, vim.env.SEEN)
vim.cmd("qall!")
