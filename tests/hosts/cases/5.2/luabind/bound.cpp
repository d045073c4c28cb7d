#include <iostream>
#include <stdexcept>
#include <string>

#include <lua.hpp>
#include <luabind/luabind.hpp>
#include <luabind/operator.hpp>
#include <luabind/yield_policy.hpp>

// Debian's header declares this with auto_ptr, but its library defines it with unique_ptr.
luabind::scope::scope(std::auto_ptr<detail::registration> first) : m_chain(first.release()) {}

namespace {

int alive;

struct Vector {
    double x, y;
    Vector(double x, double y) : x(x), y(y) { alive++; }
    Vector(const Vector &other) : Vector(other.x, other.y) {}
    ~Vector() { alive--; }
    Vector operator+(const Vector &other) const { return {x + other.x, y + other.y}; }
    bool operator==(const Vector &other) const { return x == other.x && y == other.y; }
};

struct Animal {
    virtual ~Animal() = default;
    virtual std::string speak(int) { return "..."; }
};

struct ScriptedAnimal : Animal, luabind::wrap_base {
    std::string speak(int times) override { return call<std::string>("speak", times); }
    static std::string inherited(Animal *self, int times) { return self->Animal::speak(times); }
};

std::string ask(Animal &animal, int times) { return "it says " + animal.speak(times); }
std::string describe_number(double) { return "number"; }
std::string describe_vector(const Vector &) { return "vector"; }
int count() { return alive; }
int twice(int n) { return 2 * n; }
void refuse() { throw std::runtime_error("refused in C++"); }

} // namespace

int main()
{
    using namespace luabind;
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    open(L);
    module(L)[
        class_<Vector>("Vector").def(constructor<double, double>())
            .def_readwrite("x", &Vector::x).def_readonly("y", &Vector::y)
            .def(const_self + const_self).def(const_self == const_self),
        class_<Animal, ScriptedAnimal>("Animal").def(constructor<>())
            .def("speak", &Animal::speak, &ScriptedAnimal::inherited),
        def("ask", ask), def("describe", describe_number), def("describe", describe_vector),
        def("alive", count), def("yield_twice", twice, yield), def("refuse", refuse)
    ];
    int status = luaL_dofile(L, "main.lua");
    if (status != 0)
        std::cout << lua_tostring(L, -1) << std::endl;
    try {
        call_function<void>(L, "fail", Vector(1, 2));
    } catch (const error &) {
        std::cout << "caught " << lua_tostring(L, -1) << std::endl;
    }
    lua_close(L);
    std::cout << alive << " left" << std::endl;
    return status;
}
