# Dovecot's mail_lua plug-in, under doveadm: a script inspects a new mailbox. No server runs.
# With a configuration file doveadm would restart itself in a clean environment, hence -O.
packages=dovecot-core

workload() {
    mkdir -m 777 mail
    local settings=(-o "base_dir=$PWD/base" -o stats_writer_socket_path= -o mail_plugins=mail_lua
        -o "mail_location=maildir:$PWD/mail/box" -o "plugin/mail_lua_script=$PWD/user.lua")
    [ "$(id -u)" != 0 ] || settings+=(-o mail_uid=nobody -o mail_gid=nogroup)
    USER=reader host doveadm -O "${settings[@]}" mailbox create Archive
}
