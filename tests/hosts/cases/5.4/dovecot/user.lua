function mail_user_created(user)
  print("user", user.username, user:var_expand("%Uu"))
  print(pcall(user.mailbox, 42))
  return 0
end

function mail_user_deinit_pre(user)
  local box = user:mailbox("Archive")
  box:open()
  local status = box:status(dovecot.storage.STATUS_MESSAGES, dovecot.storage.STATUS_UIDNEXT)
  print(tostring(box), status.messages, status.uidnext)
  box:free()
  print("workload complete")
  return 0
end
