# tolua: the generator (itself a Lua host) writes bindings, which are then compiled with Debian's
# libtolua and run.
packages="$toolchain g++ libtolua-dev"

workload() {
    host tolua -n stock -o bindings.cpp stock.pkg
    grep -v 'Generated automatically' bindings.cpp | sort # some lines follow table order
    g++ -w "$include" -o stock bindings.cpp main.cpp -ltolua "$link"
    host ./stock
}
