# Conky on the console: its configuration is a Lua script, and its text calls Lua functions.
packages=conky-cli
workload() { host conky -c conky.conf; }
