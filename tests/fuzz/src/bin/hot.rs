//! The input chooses a program with hot loops. The reference, the interpreter and the compiler must agree on it.

#![no_main]

use std::env;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{LazyLock, Mutex};

use perigee_fuzz::Checker;

/// Takes the period of the hook, a blank and the program, and gives what that showed.
const OBSERVE: &str = concat!(
    "local observe = (function() ",
    include_str!("../../../differential/hot/observe.lua"),
    r#" end)()
    local period, source = (...):match("^(%d+) (.*)")
    if _VERSION == "Lua 5.4" and #source % 4 == 0 then collectgarbage("generational") end
    return table.concat(observe(source, period ~= "0" and tonumber(period) or nil), "\n")"#
);

/// `hot_reference.lua`, which `run.sh` says how to start.
struct Reference(ChildStdin, BufReader<ChildStdout>);

static REFERENCE: LazyLock<Mutex<Reference>> = LazyLock::new(|| {
    let command = env::var("PERIGEE_FUZZ_REFERENCE").expect("run.sh sets it");
    #[expect(clippy::zombie_processes, reason = "it ends when this process does")]
    let child = Command::new("sh")
        .args(["-c", &command])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("a shell");
    Mutex::new(Reference(
        child.stdin.expect("a pipe"),
        BufReader::new(child.stdout.expect("a pipe")),
    ))
});

impl Reference {
    fn ask(&mut self, input: &[u8]) -> [String; 3] {
        writeln!(self.0, "{}", input.len())
            .and_then(|()| self.0.write_all(input))
            .expect("the reference is running");
        [(); 3].map(|()| {
            let mut length = String::new();
            self.1.read_line(&mut length).expect("a length");
            let mut text = vec![0; length.trim().parse().expect("the reference has answered")];
            self.1.read_exact(&mut text).expect("a text");
            String::from_utf8_lossy(&text).into_owned()
        })
    }
}

fn observe(program: &str, mode: &str, seed: Option<usize>) -> String {
    // SAFETY: no other thread reads the environment.
    unsafe {
        env::set_var("PERIGEE_JIT", mode);
        env::set_var("PERIGEE_JIT_SEED", seed.map_or(String::new(), |seed| seed.to_string()));
    }
    Checker::trusting(OBSERVE).answer(program.as_bytes())
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [source, period, expected] = REFERENCE.lock().expect("no holder panics").ask(input);
    let program = format!("{period} {source}");
    let interpreted = observe(&program, "0", None);
    assert!(
        expected.is_empty() || interpreted == expected,
        "{program}\ngave\n{interpreted}\nand not\n{expected}"
    );
    let seed = Some(input.len()).filter(|length| length % 2 == 0);
    for (mode, seed) in [("early", seed), ("eager", seed.xor(Some(input.len())))] {
        let compiled = observe(&program, mode, seed);
        assert!(
            compiled == interpreted,
            "{program}\ngave, with {mode} and {seed:?},\n{compiled}\nand not\n{interpreted}"
        );
    }
});
