use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::LazyLock;

pub fn setting(name: &str) -> String {
    std::env::var(format!("PERIGEE_TEST_{name}"))
        .unwrap_or_else(|_| panic!("PERIGEE_TEST_{name} is not set"))
}

pub fn installed(path: &str) -> String {
    format!("{}/{path}", setting("PREFIX"))
}

pub fn scripts() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/installed/scripts")
}

/// A path for a file of this version's tests.
pub fn scratch(name: &str) -> String {
    format!("{}/{}-{name}", env!("CARGO_TARGET_TMPDIR"), setting("ABI"))
}

pub fn compile(name: &str, arguments: &[&str]) -> String {
    let mut compiler = Command::new("cc");
    compiler.args([
        "-O1",
        "-pthread",
        "-I",
        &setting("HEADERS"),
        "-L",
        &setting("LINK_LIBDIR"),
        "-o",
        &scratch(name),
    ]);
    Outcome::of(compiler.args(arguments).current_dir(scripts())).success();
    scratch(name)
}

pub fn library_option() -> String {
    format!("-llua{}", setting("ABI"))
}

pub static HOST: LazyLock<String> = LazyLock::new(|| {
    let runpath = format!("-Wl,--enable-new-dtags,-rpath,{}", setting("LINK_LIBDIR"));
    compile("host", &["../host.c", &library_option(), &runpath])
});

pub fn perigee(arguments: &[impl AsRef<OsStr>]) -> Command {
    let mut command = Command::new(installed("bin/perigee"));
    command
        .args(arguments)
        .current_dir(scripts())
        .env_remove("LD_LIBRARY_PATH")
        .stdin(Stdio::null());
    command
}

#[derive(Debug)]
pub struct Outcome {
    pub status: Option<i32>,
    pub output: String,
    pub errors: String,
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.status, Some(0), "{}{}", self.output, self.errors);
        self.output
    }

    #[track_caller]
    pub fn is_refusal(&self, message: &str) {
        assert!(self.status == Some(2) && self.errors.contains(message), "{self:#?}");
    }
}

impl From<std::process::Output> for Outcome {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code(),
            output: text(output.stdout),
            errors: text(output.stderr),
        }
    }
}

pub fn ask(arguments: &[&str]) -> Outcome {
    Outcome::of(&mut perigee(arguments))
}

/// Asserts that `text` has the `pieces` in their order.
#[track_caller]
pub fn assert_has(text: &str, pieces: &[&str]) {
    pieces.iter().fold(text, |rest, piece| {
        rest.split_once(piece).unwrap_or_else(|| panic!("no {piece:?} in its place in\n{text}")).1
    });
}

/// A script that has called `ready`. It is killed when this is dropped.
pub struct Running {
    pub id: String,
    pub child: Child,
    output: BufReader<ChildStdout>,
}

impl Running {
    pub fn on_perigee(script: &str, variables: &[(&str, &str)]) -> Self {
        Self::start(perigee(&["run", &HOST, script]).envs(variables.iter().copied()))
    }

    pub fn start(command: &mut Command) -> Self {
        let mut child = command
            .current_dir(scripts())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut running =
            Self { id: String::new(), output: BufReader::new(child.stdout.take().unwrap()), child };
        running.await_ready();
        running
    }

    fn await_ready(&mut self) {
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        self.id = line.strip_prefix("ready ").expect("the script got ready").trim().into();
    }

    /// Sends a line, and waits for the next call of `ready`.
    pub fn proceed(&mut self) {
        writeln!(self.child.stdin.as_mut().unwrap()).unwrap();
        self.await_ready();
    }

    #[track_caller]
    pub fn assert_is_free(&self) {
        for task in std::fs::read_dir(format!("/proc/{}/task", self.id)).unwrap() {
            let status = std::fs::read_to_string(task.unwrap().path().join("status")).unwrap();
            assert!(status.contains("TracerPid:\t0") && !status.contains("stop"), "{status}");
        }
    }

    /// Has gdb write its core.
    pub fn dump(&self, name: &str) -> String {
        gdb(&["-p", &self.id], &[&format!("gcore {}", scratch(name))]);
        scratch(name)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn gdb(arguments: &[&str], commands: &[&str]) -> String {
    let mut gdb = Command::new("gdb");
    gdb.args([
        "-nx",
        "-batch",
        "-iex",
        "set debuginfod enabled off",
        "-x",
        &installed("share/perigee/lua_stack.py"),
    ]);
    gdb.args(commands.iter().flat_map(|command| ["-ex", command]))
        .args(arguments)
        .current_dir(scripts());
    Outcome::of(&mut gdb).success()
}

/// A script that is written for one test.
pub fn script(name: &str, source: &str) -> String {
    std::fs::write(scratch(name), source).unwrap();
    scratch(name)
}
