//! The prompt of the `lua` command, on a terminal.

mod support;

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::fd::{FromRawFd, OwnedFd};
use std::path::Path;
use std::process::Child;
use std::ptr::{null, null_mut};

use support::scratch;

const UP: &str = "\x1b[A";
const LEFT: &str = "\x1b[D";
const CTRL_C: &str = "\x03";

struct Prompt {
    terminal: File,
    child: Child,
}

impl Prompt {
    /// `directory` is its home too.
    fn start(directory: &Path) -> Self {
        let (mut ours, mut theirs) = (0, 0);
        // SAFETY: `openpty` gives two new descriptors, which nothing else owns.
        let (terminal, theirs) = unsafe {
            assert_eq!(
                libc::openpty(&raw mut ours, &raw mut theirs, null_mut(), null(), null()),
                0
            );
            (File::from_raw_fd(ours), OwnedFd::from_raw_fd(theirs))
        };
        let mut command = support::under_test(env!("CARGO_BIN_EXE_lua"));
        command
            .env("TERM", "xterm")
            .env("HOME", directory)
            .env_remove("PERIGEE_HISTORY")
            .current_dir(directory);
        command
            .stdin(theirs.try_clone().unwrap())
            .stdout(theirs.try_clone().unwrap())
            .stderr(theirs);
        let mut prompt = Self { terminal, child: command.spawn().unwrap() };
        drop(command);
        prompt.converse("", "");
        prompt
    }

    fn wait_for(&mut self, is_done: impl Fn(&str) -> bool) -> String {
        let (mut seen, mut piece) = (Vec::new(), [0; 256]);
        loop {
            let text = String::from_utf8_lossy(&seen).replace('\r', "");
            if is_done(&text) {
                return text;
            }
            let count = self
                .terminal
                .read(&mut piece)
                .unwrap_or_else(|_| panic!("it ended after {text:?}"));
            seen.extend(&piece[..count]);
        }
    }

    /// Types `keys`, and waits for `answer` and then the next prompt.
    fn converse(&mut self, keys: &str, answer: &str) -> String {
        self.terminal.write_all(keys.as_bytes()).unwrap();
        self.wait_for(|seen| seen.split_once(answer).is_some_and(|(_, rest)| rest.contains("> ")))
    }

    fn quit(mut self) {
        self.terminal.write_all(b"\x04").unwrap();
        assert!(self.child.wait().unwrap().success());
    }
}

#[test]
fn lines_can_be_edited_and_are_recalled_in_the_next_session() {
    let home = scratch();
    let mut prompt = Prompt::start(home.path());
    prompt.converse(&format!("print(6 * ){LEFT}7\r"), "42");
    prompt.converse(&format!("{UP}{LEFT}00\r"), "4200");
    prompt.quit();
    let mut prompt = Prompt::start(home.path());
    prompt.converse(&format!("{UP}{LEFT}0\r"), "42000");
    prompt.quit();
}

#[test]
fn tab_completes_globals_fields_methods_and_files() {
    let home = scratch();
    fs::write(home.path().join("a script.lua"), "return 6 * 111").unwrap();
    let mut prompt = Prompt::start(home.path());
    prompt.converse("settings = setmetatable({}, { __index = { window = { width = 25 } } }) word = 'ab' print(7 * 7)\r", "49");
    prompt.converse("1 .. sett\t.wi\t.wi\t * 4\r", "1100");
    prompt.converse("word:upp\t()\r", "AB");
    prompt.converse("dofi\t('a s\t')\r", "666");
    prompt.converse("range = { ['end'] = 1, ending = 12 * 12 } print(9 * 9)\r", "81");
    prompt.converse("range.e\t\r", "144");
    prompt.converse("--[[ missing.na\t word.x.y\t ]] 8 * 8\r", "64");
    prompt.quit();
}

#[test]
fn a_byte_that_is_not_utf_8_drops_only_its_line() {
    let home = scratch();
    let mut prompt = Prompt::start(home.path());
    prompt.terminal.write_all(b"print('caf\xe9 ").unwrap();
    prompt.converse("", "only UTF-8");
    prompt.converse("6 * 7\r", "42");
    prompt.quit();
}

#[test]
fn tables_show_their_contents() {
    let home = scratch();
    let mut prompt = Prompt::start(home.path());
    prompt.converse(
        "{1,'two',z=true,a={},['end']=0.5}\r",
        r#"{ 1, "two", ["end"] = 0.5, a = {}, z = true }"#,
    );
    prompt.converse("{['\\27[2J']='\\n\\255'}\r", r#"{ ["\027[2J"] = "\n\255" }"#);
    prompt.converse("t={} t.own=t return t\r", "{ own = table: 0x");
    prompt.converse("{setmetatable({},{__tostring=function() return 6*7 ..'!' end}),setmetatable({},{__tostring=error})}\r", "{ 42!, table }");
    prompt.converse("t={} for i=1,1e5 do t[i]=i end return t\r", "200, ... 99800 more,\n}");
    prompt.quit();
}

#[test]
fn ctrl_c_stops_any_script_and_keeps_the_prompt() {
    let home = scratch();
    let mut prompt = Prompt::start(home.path());
    // The child is the program that limits its time.
    let answer = prompt.converse("'id'..'='..io.open('/proc/self/stat'):read('*n')\r", "id=");
    let id = answer.split_once("id=").unwrap().1.lines().next().unwrap().parse().unwrap();
    for script in [
        "while true do pcall(spin) end",
        "coroutine.wrap(spin)()",
        "return {setmetatable({},{__tostring=spin})}",
    ] {
        let spin = "function spin() print('spin'..'ning') while true do end end";
        prompt.terminal.write_all(format!("{spin} {script}\r").as_bytes()).unwrap();
        prompt.wait_for(|seen| seen.contains("spinning"));
        // SAFETY: it takes only numbers.
        unsafe { libc::kill(id, libc::SIGINT) };
        prompt.converse("", "interrupted");
    }
    prompt.converse(&format!("error 'half typed'{CTRL_C}"), "\n");
    prompt.converse("for i = 1, 2 do\r", "\n");
    prompt.converse(CTRL_C, "\n");
    prompt.converse("6 * 7\r", "42");
    prompt.quit();
}
