# Vim's Lua interface: buffers, lists, dictionaries and functions shared with Vim script, errors
# that cross between the two languages, and both collectors.
packages=vim-nox
workload() { host vim.nox -u NONE -i NONE -N -n -es -S session.vim; }
