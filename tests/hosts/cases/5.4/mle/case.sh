# The mle editor, headless: a user script observes the editor's commands and edits the buffer.
packages=mle
workload() { printf 'pear\napple\nfig\n' | host mle -N -H1 -x sort.lua -M 'go C-e' -p go; }
