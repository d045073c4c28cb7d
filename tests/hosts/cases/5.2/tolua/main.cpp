#include <cstdio>

#include <lua.hpp>

int tolua_stock_open(lua_State *L);

int main()
{
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    tolua_stock_open(L);
    int status = luaL_dofile(L, "main.lua");
    if (status != 0)
        std::puts(lua_tostring(L, -1));
    lua_close(L);
    return status;
}
