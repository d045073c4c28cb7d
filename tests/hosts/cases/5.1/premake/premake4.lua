solution "Sample"
configurations { "Debug", "Release" }

project "shapes"
kind "StaticLib"
language "C"
files { "shapes.c" }

project "main"
kind "ConsoleApp"
language "C"
files { "main.c" }
links { "shapes", "m" }
configuration "Release"
defines { "NDEBUG" }
flags { "Optimize" }

newaction {
  trigger = "report",
  description = "Ends the workload",
  execute = function() print("workload complete") end,
}
