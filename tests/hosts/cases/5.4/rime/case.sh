# The Rime input method's Lua plug-in, which binds C++ classes, under a minimal front end.
packages="$toolchain librime-dev librime-plugin-lua"
prepare() { gcc -o front "$CASE/front.c" -lrime; }
workload() { host "$BUILD/front"; }
