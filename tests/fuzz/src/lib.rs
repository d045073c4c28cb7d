//! Runs one of the Lua files of `checks/` on an input, in a state that cannot reach outside itself.
//!
//! A check gets the input and `bounded`, and raises an error if a property does not hold. It runs
//! what may not end through `bounded`, which is `pcall` with a limit on time.

use std::sync::{LazyLock, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use lua::door::{self, Body, Builtin, Define, Lua, Result, Returns, Status, Wanted};

const MEMORY_LIMIT: usize = 16 << 20;
const TIME_LIMIT: Duration = Duration::from_millis(10);
const CONFINE: &str =
    "io, os, debug, package, require, module, dofile, loadfile, print, warn = nil";

/// A state to interrupt, and when.
struct Deadline(Lua, Instant);

// SAFETY: the watchdog only interrupts the state, which any thread may do while it is open.
unsafe impl Send for Deadline {}

static DEADLINE: LazyLock<Mutex<Option<Deadline>>> = LazyLock::new(|| {
    thread::spawn(watch);
    Mutex::new(None)
});

fn watch() {
    loop {
        thread::sleep(TIME_LIMIT);
        match &*DEADLINE.lock().expect("no holder panics") {
            Some(Deadline(lua, time)) if *time < Instant::now() => lua.interrupt(),
            _ => {}
        }
    }
}

fn set_deadline(deadline: Option<Deadline>) {
    *DEADLINE.lock().expect("no holder panics") = deadline;
}

/// `bounded(function, ...)`: whether it succeeded, and its first result or its error.
struct Bounded;

impl Define for Bounded {
    const BODY: Body = bounded;
}

static BOUNDED: Builtin = Builtin::new::<Bounded>();

fn bounded(lua: Lua) -> Result<Returns> {
    set_deadline(Some(Deadline(lua.main_thread(), Instant::now() + TIME_LIMIT)));
    let status = lua.try_call_for_host(lua.argument_count() - 1, Wanted::exactly(1), None);
    set_deadline(None);
    lua.clear_interrupt();
    lua.push(status == Status::Ok);
    lua.insert(1);
    Ok(Returns(2))
}

/// A state with a check loaded. Inputs that are code each need a new one.
pub struct Checker(Lua);

impl Checker {
    pub fn new(script: &str) -> Self {
        let checker = Self::trusting(script);
        checker.0.set_memory_limit(MEMORY_LIMIT);
        checker.must(|lua| {
            lua.load_buffer(CONFINE.as_bytes(), b"=confine", None);
            lua.call(0, Wanted::exactly(0))
        });
        checker
    }

    /// With all libraries and no limit, for programs that a generator of ours has made.
    pub fn trusting(script: &str) -> Self {
        // SAFETY: this file keeps the rules of the handle, and uses each value while it is on the
        // stack.
        let checker = Self(unsafe { door::new_state() }.expect("memory for a state"));
        checker.must(door::open_libraries);
        checker.must(|lua| {
            lua.load_buffer(script.as_bytes(), b"=check", None);
            Ok(())
        });
        checker
    }

    /// The string that the script gives for `input`.
    pub fn answer(self, input: &[u8]) -> String {
        self.must(|lua| {
            lua.push(lua.get(1));
            lua.push_bytes(input)?;
            lua.call(1, Wanted::exactly(1))
        });
        String::from_utf8_lossy(self.0.get(-1).as_bytes().expect("a string")).into_owned()
    }

    /// Panics if the check fails on `input`.
    pub fn check(&self, input: &[u8]) {
        self.must(|lua| {
            lua.push(lua.get(1));
            lua.push_bytes(input)?;
            lua.push(&BOUNDED);
            lua.call(2, Wanted::exactly(0))
        });
        self.0.truncate(1);
    }

    fn must(&self, action: impl FnOnce(Lua) -> Result<()>) {
        let lua = self.0;
        if !matches!(lua.try_run(|| action(lua)), Status::Ok | Status::Memory) {
            let error = lua.get(-1);
            let message = error.as_bytes().unwrap_or(b"the check failed");
            panic!("{}", message.escape_ascii());
        }
    }
}

impl Drop for Checker {
    fn drop(&mut self) {
        // An input's finalizers may not end.
        self.0.interrupt();
        // SAFETY: nothing of the state is used again.
        unsafe { self.0.close_state() };
    }
}
