# shellcheck shell=bash disable=SC2154 # common.sh sets the variables.
# Our compiler and binary chunks beside Debian's, on every Lua file of the tests and the benchmark,
# and on Debian's own modules.

# listing LUAC FILE: the full listing, without addresses.
listing() { "$1" -p -l -l "$2" | sed 's/0x[0-9a-f]*//'; }

compare_chunks() {
  local abi=$1 ours=$prefix/bin/luac$1 theirs=/usr/bin/luac$1 file strip expected
  # Debian's 5.4 is an earlier release, whose code differs in places.
  local newest=$theirs
  [ "$abi" != 5.4 ] || newest=$(reference_for 5.4)/../bin/luac
  while read -r file; do
    if ! "$theirs" -o "$outside/theirs" "$file" 2>"$outside/their-error"; then
      diff <("$ours" -p "$file" 2>&1 | cut -d: -f2-) <(cut -d: -f2- "$outside/their-error") ||
        fail "luac$abi does not refuse $file as Debian's does"
      continue
    fi
    diff <(listing "$ours" "$outside/theirs") <(listing "$theirs" "$outside/theirs") ||
      fail "luac$abi does not list $file as Debian's does"
    quietly "$ours" -o "$outside/ours" "$file"
    quietly "$theirs" -p "$outside/ours"
    "$newest" -o - "$file" | cmp -s - "$outside/ours" ||
      fail "luac$abi does not compile $file as the reference does"
    "$ours" -o - "$outside/ours" | cmp -s - "$outside/ours" ||
      fail "luac$abi changes its own chunk of $file"
  done < <(git ls-files '*.lua' && find "/usr/share/lua/$abi" -name '*.lua')

  # Each interpreter runs what the other's compiler wrote.
  for file in tests/hosts/cases/all/bytecode/program.lua benches/lua/{closures,iteration,json,router,varargs}.lua; do
    for strip in -s --; do
      quietly "$ours" -o "$outside/ours" "$strip" "$file"
      quietly "$theirs" -o "$outside/theirs" "$strip" "$file"
      expected=$("/usr/bin/lua$abi" "$outside/theirs")
      [ "$("/usr/bin/lua$abi" "$outside/ours")" = "$expected" ] ||
        fail "Debian's lua$abi does not run our chunk of $file"
      [ "$("$prefix/bin/lua$abi" "$outside/theirs")" = "$expected" ] ||
        fail "lua$abi does not run Debian's chunk of $file"
    done
  done
  echo "ok   chunks of $abi"
}

check_chunks() { side_by_side compare_chunks "${abis[@]}"; }
