//! `perigee check`

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;

use crate::launch::{Installation, find_program};
use crate::linkage::{Object, Verdict};
use crate::target::{Process, Subject};
use crate::text::{self, printable};

#[derive(clap::Args)]
pub struct Options {
    /// A program, a C module, or a process id
    #[arg(value_name = "PROGRAM|PID")]
    subject: Subject,
    #[command(flatten)]
    installation: Installation,
}

/// The status is 0 if all of its Lua is Perigee or can be, and 1 if not or if it has none.
pub fn run(options: &Options, out: &mut impl Write) -> Result<ExitCode> {
    let objects = match &options.subject {
        &Subject::Process(id) => Object::mapped_in(&Process(id).space()?),
        Subject::File(path) => {
            let find = |name: &_| find_program(name, std::env::var_os("PATH"));
            let program = if path.is_file() { path.clone() } else { find(path.as_ref())? };
            Object::needed_by(&program, find)?
        }
    };
    let (directory, mut verdicts) = (options.installation.libraries()?, Vec::new());
    for (object, engine) in objects.iter().filter_map(|it| Some((it, it.engine.as_ref()?))) {
        let verdict = object.verdict(&objects, &directory);
        write!(out, "It uses {engine}, in {}.", text::path(&object.path))?;
        match &verdict {
            Verdict::IsPerigee => writeln!(out)?,
            Verdict::Switches(ours) => writeln!(
                out,
                "\nIt can switch to {}: start it with `perigee run`.",
                text::path(ours)
            )?,
            Verdict::Stays(reason) => writeln!(out, "\nIt cannot switch: {reason}.")?,
        }
        verdicts.push(!matches!(verdict, Verdict::Stays(_)));
    }
    if verdicts.is_empty() {
        for module in objects.iter().filter(|it| it.calls_lua()) {
            let missing = module.foreign_needs();
            write!(out, "{} uses the Lua of its host.", text::path(&module.path))?;
            if missing.is_empty() {
                writeln!(out, "\nIt can switch with that host.")?;
            } else {
                writeln!(
                    out,
                    "\nIt cannot switch: it needs symbols that are missing from Perigee: {}.",
                    printable(missing.join(", ").as_bytes())
                )?;
            }
            verdicts.push(missing.is_empty());
        }
    }
    if verdicts.is_empty() {
        writeln!(
            out,
            "It has no Lua. If it loads Lua with a plug-in, check that, or the process once it has."
        )?;
    }
    Ok(u8::from(verdicts.is_empty() || verdicts.contains(&false)).into())
}
