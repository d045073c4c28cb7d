//! The command line.

use alloc::vec;
use alloc::vec::Vec;
use core::ffi::CStr;

use super::{FORMAT, Fatal};
use crate::door::chunks::ChunkFormat;
use crate::door::{BANNER, File, Message};

const DEFAULT_OUTPUT: &CStr = c"luac.out";

const USAGE: &str = r#" [options] [filenames]
Available options are:
  -l       list (use -l -l for full listing)
  -o name  output to file 'name' (default is "luac.out")
  -p       parse only
  -s       strip debug information
  -v       show version information
  --       stop handling options
  -        stop handling options and process stdin"#;

const EARLY_USAGE: &str = r#" [options] [filenames].
Available options are:
  -        process stdin
  -l       list
  -o name  output to file 'name' (default is "luac.out")
  -p       parse only
  -s       strip debug information
  -v       show version information
  --       stop handling options"#;

/// A path of `None` is a standard stream.
pub struct Options<'a> {
    /// Empty if only the version was asked for.
    pub inputs: Vec<Option<&'a CStr>>,
    pub output: Option<&'a CStr>,
    pub listings: u32,
    pub writes: bool,
    pub strips: bool,
}

fn path(argument: &CStr) -> Option<&CStr> {
    (argument != c"-").then_some(argument)
}

fn misuse(name: &CStr, problem: impl Message) -> Fatal {
    let usage = if FORMAT == ChunkFormat::Lua51 { EARLY_USAGE } else { USAGE };
    Fatal::new((problem, "\nusage: ", name, usage))
}

impl<'a> Options<'a> {
    /// Reads the arguments after the command's `name`, and prints the version if they ask for it.
    pub fn parse(name: &CStr, arguments: &[&'a CStr]) -> Result<Self, Fatal> {
        let output = Some(DEFAULT_OUTPUT);
        let mut options = Self { inputs: vec![], output, listings: 0, writes: true, strips: false };
        let mut shows_version = false;
        let mut rest = arguments.iter().copied().peekable();
        while let Some(option) = rest.next_if(|it| matches!(it.to_bytes(), [b'-', _, ..])) {
            match option.to_bytes() {
                b"--" => break,
                b"-l" => options.listings += 1,
                b"-p" => options.writes = false,
                b"-s" => options.strips = true,
                b"-v" => shows_version = true,
                b"-o" => {
                    let is_path = |it: &&CStr| match it.to_bytes() {
                        [b'-', _, ..] => FORMAT == ChunkFormat::Lua51,
                        text => !text.is_empty(),
                    };
                    let argument = rest.next().filter(is_path);
                    options.output =
                        path(argument.ok_or_else(|| misuse(name, "'-o' needs argument"))?);
                }
                _ => return Err(misuse(name, ("unrecognized option '", option, "'"))),
            }
        }
        options.inputs = rest.map(path).collect();
        if options.inputs.is_empty() && (options.listings > 0 || !options.writes) {
            (options.inputs, options.writes) = (vec![Some(DEFAULT_OUTPUT)], false);
        }
        if shows_version {
            File::standard_output().report((BANNER, "\n"));
        }
        let wants_only_version = arguments.iter().all(|it| matches!(it.to_bytes(), b"-v" | b"--"));
        if options.inputs.is_empty() && !(shows_version && wants_only_version) {
            return Err(misuse(name, "no input files given"));
        }
        Ok(options)
    }
}
