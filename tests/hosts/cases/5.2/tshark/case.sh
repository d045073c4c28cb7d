# tshark with a dissector and a tap in Lua, on a capture file that text2pcap makes.
packages="tshark wireshark-common"

prepare() {
    local i
    {
        for ((i = 1; i <= 300; i++)); do
            printf '0000 %02x %02x %02x 03 61 62 %02x\n' $((i % 3 + 1)) $((i >> 8)) $((i & 255)) $((97 + i % 26))
        done
        echo '0000 01 00 01 7f 61' # shorter than it says
        echo '0000 09 00 02 00'    # of an unknown kind
    } | text2pcap -q -u 49998,49999 - sensors.pcap
}

workload() {
    local read=(tshark -n -r "$BUILD/sensors.pcap" -X lua_script:sensor.lua)
    host "${read[@]}" -Y 'sensor.id < 3' -O sensor | grep -v '^Frame'
    host "${read[@]}" -2 -Y 'sensor.kind == 2' -T fields -e sensor.id -e sensor.name -e _ws.col.Info
}
