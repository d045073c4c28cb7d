mle.editor_register_observer("cmd:cmd_move_eol:after", function(context)
  local lines = {}
  for line in mle.buffer_get(context.buffer).ret_data:gmatch("[^\n]+") do
    lines[#lines + 1] = ("%-6s%d"):format(line:upper(), #line)
  end
  table.sort(lines)
  local text = table.concat(lines, "\n") .. "\nworkload complete\n"
  mle.buffer_set(context.buffer, text, #text)
end)
