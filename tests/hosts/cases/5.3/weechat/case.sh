# WeeChat, headless and offline: a script hooks a command, a modifier and a timer.
packages="weechat-headless weechat-lua"

workload() {
    host weechat-headless -d home -a -P lua -r "/lua load $PWD/script.lua" >/dev/null
    cat report
}
