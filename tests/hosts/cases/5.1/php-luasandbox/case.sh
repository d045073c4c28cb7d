# PHP's LuaSandbox, which runs Wikipedia's modules: its own allocator with a limit, a CPU timer
# that sets a hook from another thread, dumped chunks, and calls in both directions.
packages="php-cli php-luasandbox"
workload() { host php -n -d extension=luasandbox sandbox.php; }
