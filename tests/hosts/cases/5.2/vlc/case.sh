# VLC with an interface and a playlist parser in Lua, and no devices. It also loads its own
# precompiled scripts.
packages="vlc-bin vlc-plugin-base"
unprivileged=1 # VLC does not run as root.

workload() {
    mkdir -p data/vlc
    mv lua data/vlc
    printf '%s\n' '#ALBUM' 'Overture|61' 'Caf%C3%A9|185' 'not a track' 'Finale|42' >sample.album
    XDG_DATA_HOME=$PWD/data host vlc --ignore-config --no-dbus --no-metadata-network-access \
        --no-auto-preparse --aout dummy --vout dummy --intf dummy \
        --extraintf luaintf --lua-intf report --lua-config "report={album='$PWD/sample.album'}"
}
