options.starttls = false
local account = IMAP { server = "127.0.0.1", port = tonumber(os.getenv "PORT"), username = "kit", password = "kit" }
local inbox = account.INBOX
print(inbox:check_status())

local function numbers(messages)
  local list = {}
  for i, message in ipairs(messages) do list[i] = message[2] end
  table.sort(list)
  return table.concat(list, " ")
end

local invoices, unseen = inbox:match_subject "Invoice \\d+", inbox:is_unseen()
print(numbers(invoices * unseen))
print(numbers(invoices + unseen))
print(numbers(unseen - invoices))
print(inbox[9]:fetch_field "subject");
(invoices * unseen):move_messages(account.Bills);
(unseen - invoices):mark_seen()

local matches = 0
for i = 1, 500 do
  if regex_search("^(\\d*)" .. i .. "$", "1" .. i * 11) then matches = matches + 1 end
end
collectgarbage()
print(matches, regex_search("(\\w+)@(\\w+)", "to ada@example"))
print(pcall(IMAP, { server = 1 }))
print(pcall(inbox.is_larger, inbox, "big"))
print "workload complete"
