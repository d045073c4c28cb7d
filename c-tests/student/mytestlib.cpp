// A module in C++: `require "mytestlib"` gives scripts a Student class.
//
// A student is a full userdata: a block of memory that Lua owns and collects. Its metatable tells
// it apart from other userdata, holds the methods, and runs the destructor.
//
// A Lua error leaves a function by a jump that skips destructors (unless the host uses the C++
// flavour of the library). So each function here checks its arguments before it makes any object.
#include <lua.hpp>
#include <new>
#include <string>

namespace {

// The key of the metatable in the registry, and the type's name in error messages.
const char *const STUDENT = "Student";

struct Student {
  // A copy: the bytes of a Lua string are freed once Lua no longer refers to it.
  std::string name;
  std::string sex;
  lua_Integer age = 0;
  lua_Integer number = 0;
};

// Raises an error unless the first argument is a student.
Student &self(lua_State *L) { return *static_cast<Student *>(luaL_checkudata(L, 1, STUDENT)); }

template <std::string Student::*field> int get_text(lua_State *L) {
  const std::string &text = self(L).*field;
  lua_pushlstring(L, text.data(), text.size());
  return 1;
}

template <std::string Student::*field> int set_text(lua_State *L) {
  Student &student = self(L);
  size_t length;
  const char *text = luaL_checklstring(L, 2, &length);
  (student.*field).assign(text, length);
  return 0;
}

template <lua_Integer Student::*field> int get_integer(lua_State *L) {
  lua_pushinteger(L, self(L).*field);
  return 1;
}

int set_age(lua_State *L) {
  Student &student = self(L);
  lua_Integer age = luaL_checkinteger(L, 2);
  luaL_argcheck(L, age >= 6 && age <= 100, 2, "Wrong Parameter");
  student.age = age;
  return 0;
}

int set_number(lua_State *L) {
  Student &student = self(L);
  student.number = luaL_checkinteger(L, 2);
  return 0;
}

// The finalizer. A script can call it too, or resurrect the object afterwards, so it takes the
// metatable away: what is left is no longer a student.
int destroy(lua_State *L) {
  self(L).~Student();
  lua_pushnil(L);
  lua_setmetatable(L, 1);
  return 0;
}

int create(lua_State *L) {
  new (lua_newuserdata(L, sizeof(Student))) Student();
  luaL_getmetatable(L, STUDENT);
  lua_setmetatable(L, -2);
  return 1;
}

const luaL_Reg methods[] = {
    {"getName", get_text<&Student::name>},
    {"setName", set_text<&Student::name>},
    {"getAge", get_integer<&Student::age>},
    {"setAge", set_age},
    {"getSex", get_text<&Student::sex>},
    {"setSex", set_text<&Student::sex>},
    {"getNum", get_integer<&Student::number>},
    {"setNum", set_number},
    {"__gc", destroy},
    {nullptr, nullptr},
};

const luaL_Reg functions[] = {{"new", create}, {nullptr, nullptr}};

// Adds functions to the table on top of the stack.
void add_functions(lua_State *L, const luaL_Reg *list) {
#if LUA_VERSION_NUM == 501
  luaL_register(L, nullptr, list);
#else
  luaL_setfuncs(L, list, 0);
#endif
}

}  // namespace

// `require` finds this function by its name, and returns what it returns.
extern "C" int luaopen_mytestlib(lua_State *L) {
  luaL_newmetatable(L, STUDENT);
  add_functions(L, methods);
  lua_pushvalue(L, -1);
  lua_setfield(L, -2, "__index");  // Methods are looked up in the metatable itself.

  lua_newtable(L);
  add_functions(L, functions);
  lua_pushvalue(L, -1);
  lua_setglobal(L, "Student");
  lua_pushvalue(L, -1);
  lua_setglobal(L, "Sdudent");  // Existing scripts spell it this way.
  return 1;
}
