weechat.register("sample", "tests", "1", "MIT", "A sample script", "", "")
local report = assert(io.open("report", "w"))

function shout(_, _, _, text) return text:upper():reverse() end

function on_command(_, _, arguments)
  report:write(weechat.hook_modifier_exec("shout", "", arguments), "\n")
  report:write(weechat.string_eval_expression("${a}-${calc:6*7}", {}, { a = "table" }, {}), "\n")
  return weechat.WEECHAT_RC_OK
end

function on_timer(_, remaining)
  weechat.command("", "/sample " .. remaining .. " left")
  if tonumber(remaining) == 0 then
    report:write("workload complete\n"):close()
    weechat.command("", "/quit")
  end
  return weechat.WEECHAT_RC_OK
end

weechat.hook_modifier("shout", "shout", "")
weechat.hook_command("sample", "", "", "", "", "on_command", "")
weechat.hook_timer(10, 0, 3, "on_timer", "")
