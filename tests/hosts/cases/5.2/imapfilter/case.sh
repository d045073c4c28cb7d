# IMAPFilter, half of which is written in Lua, sorts the mail of a mock server on 127.0.0.1.
packages="imapfilter perl-base"

workload() {
    local port
    exec 3< <(timeout "$LIMIT" perl server.pl)
    read -r port <&3
    PORT=$port host imapfilter -c config.lua | sed "s/$port/PORT/"
    cat <&3
}
