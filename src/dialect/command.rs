//! What differs between the versions of the `lua` command.

pub struct Command {
    /// What follows `usage: PROGRAM`.
    pub usage: &'static str,
    /// The letters of the options that take no argument.
    pub flags: &'static [u8],
    /// The environment variables that hold code to run first, in order of precedence.
    pub init_variables: &'static [&'static core::ffi::CStr],
    /// A bad option is named before the usage text, and an option is no argument for `-e` or `-l`.
    pub names_bad_options: bool,
    /// Options are read, and `arg` is set, before `LUA_INIT` runs. Otherwise only a script has `arg`.
    pub reads_options_first: bool,
    pub prints_version_on_stderr: bool,
    /// `-l` stores the module in a global.
    pub assigns_modules: bool,
    /// `-l` takes `global=module`, and leaves a version suffix out of the global's name.
    pub renames_modules: bool,
    /// Errors are described by `debug.traceback`, as the script leaves it, and only if they are text.
    pub traces_through_debug_library: bool,
    pub starts_generational: bool,
    /// The prompt evaluates an expression without a leading `=`.
    pub evaluates_expressions: bool,
    /// A prompt may be any value, and is converted as by `tostring`.
    pub converts_prompts: bool,
    /// How a syntax error ends when the statement is merely incomplete.
    pub incomplete_mark: &'static [u8],
    /// An incomplete statement at the end of the input is an error to report.
    pub reports_cut_statements: bool,
}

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
    names_bad_options: true,
    reads_options_first: true,
    prints_version_on_stderr: false,
    assigns_modules: true,
    renames_modules: true,
    traces_through_debug_library: false,
    starts_generational: true,
    evaluates_expressions: true,
    converts_prompts: true,
    incomplete_mark: b"<eof>",
    reports_cut_statements: true,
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
    renames_modules: false,
    starts_generational: false,
    converts_prompts: false,
    ..LUA_5_4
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
    names_bad_options: false,
    reads_options_first: false,
    prints_version_on_stderr: true,
    assigns_modules: false,
    traces_through_debug_library: true,
    evaluates_expressions: false,
    incomplete_mark: b"'<eof>'",
    reports_cut_statements: false,
    ..LUA_5_3
};
