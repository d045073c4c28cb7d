# Luabind: classes derived in Lua, overloads, operators, ownership, exceptions and coroutines.
packages="$toolchain g++ libluabind-dev"
prepare() { g++ -w "$include" -o bound "$CASE/bound.cpp" -lluabind "$link"; }
workload() { host "$BUILD/bound"; }
