//! What differs between the versions of the `lua` command.

pub struct Command {
    /// What follows `usage: PROGRAM`.
    pub usage: &'static str,
    /// The letters of the options that take no argument.
    pub flags: &'static [u8],
    /// The environment variables that hold code to run first, in order of precedence.
    pub init_variables: &'static [&'static core::ffi::CStr],
    /// The collector is put in generational mode before any script runs.
    pub starts_generational: bool,
}

pub const LUA_5_5: Command = Command { init_variables: &[c"LUA_INIT_5_5", c"LUA_INIT"], ..LUA_5_4 };

pub const LUA_5_4: Command = Command {
    usage: " [options] [script [args]]
Available options are:
  -e stat   execute string 'stat'
  -i        enter interactive mode after executing 'script'
  -l mod    require library 'mod' into global 'mod'
  -l g=mod  require library 'mod' into global 'g'
  -v        show version information
  -E        ignore environment variables
  -W        turn warnings on
  --        stop handling options
  -         stop handling options and execute stdin
",
    flags: b"ivEW",
    init_variables: &[c"LUA_INIT_5_4", c"LUA_INIT"],
    starts_generational: true,
};

pub const LUA_5_3: Command = Command {
    usage: " [options] [script [args]]
Available options are:
  -e stat  execute string 'stat'
  -i       enter interactive mode after executing 'script'
  -l name  require library 'name' into global 'name'
  -v       show version information
  -E       ignore environment variables
  --       stop handling options
  -        stop handling options and execute stdin
",
    flags: b"ivE",
    init_variables: &[c"LUA_INIT_5_3", c"LUA_INIT"],
    starts_generational: false,
};

pub const LUA_5_2: Command = Command {
    usage: " [options] [script [args]]
Available options are:
  -e stat  execute string 'stat'
  -i       enter interactive mode after executing 'script'
  -l name  require library 'name'
  -v       show version information
  -E       ignore environment variables
  --       stop handling options
  -        stop handling options and execute stdin
",
    init_variables: &[c"LUA_INIT_5_2", c"LUA_INIT"],
    ..LUA_5_3
};

pub const LUA_5_1: Command = Command {
    usage: " [options] [script [args]].
Available options are:
  -e stat  execute string 'stat'
  -l name  require library 'name'
  -i       enter interactive mode after executing 'script'
  -v       show version information
  --       stop handling options
  -        execute stdin and stop handling options
",
    flags: b"iv",
    init_variables: &[c"LUA_INIT"],
    starts_generational: false,
};
