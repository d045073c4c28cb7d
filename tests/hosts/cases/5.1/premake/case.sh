# Premake, a build generator written in Lua, writes makefiles.
packages=premake4

workload() {
    touch main.c shapes.c
    host premake4 gmake
    sort Makefile ./*.make
    host premake4 report
}
