# shellcheck shell=bash disable=SC2154 # common.sh sets the variables.
# Our compiler and binary chunks beside the reference's, on every Lua file of the tests and the benchmark,
# and on Debian's own modules.

# listing LUAC FILE: the full listing, without addresses.
listing() { "$1" -p -l -l "$2" | sed 's/0x[0-9a-f]*//'; }

# newest_chunk ABI FILE: what the release that we follow makes of it. Earlier ones differ in places.
newest_chunk() {
  case $1 in
  5.4) "$newest/../bin/luac" -o - "$2" ;;
  # The crate has the library of 5.5.1, but not its commands.
  5.5) LD_LIBRARY_PATH=$newest "$outside/driver" tests/wider/dump.lua "$2" ;;
  *) "$theirs" -o - "$2" ;;
  esac
}

compare_chunks() {
  local abi=$1 ours=$prefix/bin/luac$1 theirs lua newest file strip expected
  theirs=$(reference_command luac "$abi") lua=$(reference_command lua "$abi") newest=$(newest_libraries "$abi")
  [ "$abi" != 5.5 ] ||
    quietly cc -I"$(reference_headers 5.5)" tests/hosts/lib/driver.c "$newest/liblua5.5.so.0" -o "$outside/driver"
  while read -r file; do
    if ! "$theirs" -o "$outside/theirs" "$file" 2>"$outside/their-error"; then
      diff <("$ours" -p "$file" 2>&1 | cut -d: -f2-) <(cut -d: -f2- "$outside/their-error") ||
        fail "luac$abi does not refuse $file as the reference does"
      continue
    fi
    diff <(listing "$ours" "$outside/theirs") <(listing "$theirs" "$outside/theirs") ||
      fail "luac$abi does not list $file as the reference does"
    quietly "$ours" -o "$outside/ours" "$file"
    quietly "$theirs" -p "$outside/ours"
    newest_chunk "$abi" "$file" | cmp -s - "$outside/ours" ||
      fail "luac$abi does not compile $file as the reference does"
    "$ours" -o - "$outside/ours" | cmp -s - "$outside/ours" ||
      fail "luac$abi changes its own chunk of $file"
  done < <(git ls-files '*.lua' && find "/usr/share/lua/${abi/5.5/5.4}" -name '*.lua')

  # Each interpreter runs what the other's compiler wrote.
  for file in tests/hosts/cases/all/bytecode/program.lua benches/lua/{closures,iteration,json,router,varargs}.lua; do
    for strip in -s --; do
      quietly "$ours" -o "$outside/ours" "$strip" "$file"
      quietly "$theirs" -o "$outside/theirs" "$strip" "$file"
      expected=$("$lua" "$outside/theirs")
      [ "$("$lua" "$outside/ours")" = "$expected" ] ||
        fail "the reference lua$abi does not run our chunk of $file"
      [ "$("$prefix/bin/lua$abi" "$outside/theirs")" = "$expected" ] ||
        fail "lua$abi does not run the reference's chunk of $file"
    done
  done
  echo "ok   chunks of $abi"
}

check_chunks() { side_by_side compare_chunks "${abis[@]}"; }
