//! Runs the command in a scratch folder, and never waits for it without a limit.
#![allow(dead_code, unused_imports, unused_macros, reason = "each test program uses a part")]

mod primitives;

use std::cell::{Cell, RefCell};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Once, OnceLock};
use std::thread::sleep;
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGHUP, SIGINT};
use simoun_kernel::{ImageFormat, bootstrap_in};
use tempfile::{NamedTempFile, TempDir};
use wait_timeout::ChildExt;

pub const SIMOUN: &str = env!("CARGO_BIN_EXE_simoun");

/// Only a hang takes this long.
pub const PATIENCE: Duration = Duration::from_secs(240);

/// Makes a test of each mode from a function that takes the mode's options.
macro_rules! in_every_mode {
    ($test:ident) => {
        $crate::support::in_every_mode!($test:
            off ["--jit=off"]
            quick ["--jit=quick"]
            on ["--jit=on"]
            eager ["--jit=eager"]
            stress_gc ["--jit=eager", "--stress=gc"]
            stress_deopt ["--jit=eager", "--stress=deopt"]);
    };
    ($test:ident: $($mode:ident $options:tt)*) => {
        mod $test {
            $(#[test] fn $mode() { super::$test(&$options) })*
        }
    };
}
pub(crate) use in_every_mode;

/// Its name has a space and is not ASCII, as users' folders may.
pub struct Scratch(pub TempDir);

impl Scratch {
    pub fn new() -> Scratch {
        Scratch(tempfile::Builder::new().prefix("día uno ").tempdir().unwrap())
    }

    /// For tools that cannot take such a name.
    pub fn plain() -> Scratch {
        Scratch(tempfile::tempdir().unwrap())
    }

    /// Has the built-in image as the file `my.image`.
    pub fn with_image() -> Scratch {
        let scratch = Scratch::new();
        scratch.write("my.image", built_in_image());
        scratch
    }

    /// The same in another format. `--headless my.image -f FILE` then does as `eval -f FILE` does.
    pub fn with_image_in(format: ImageFormat) -> Scratch {
        static IMAGES: [OnceLock<Vec<u8>>; ImageFormat::ALL.len()] = [const { OnceLock::new() }; _];
        let index = ImageFormat::ALL.iter().position(|&each| each == format).unwrap();
        let scratch = Scratch::new();
        scratch.write("my.image", IMAGES[index].get_or_init(|| bootstrap_in(format, &[]).unwrap()));
        scratch
    }

    pub fn folder(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        self.start(arguments).finish()
    }

    pub fn feed(&self, arguments: &[&str], input: &str) -> Outcome {
        let mut running = self.start(arguments);
        running.type_in(input);
        running.finish()
    }

    /// The script finds the command as `$0`.
    pub fn shell(&self, script: &str) -> Outcome {
        self.spawn(Command::new("sh").args(["-c", script, SIMOUN])).finish()
    }

    pub fn start(&self, arguments: &[&str]) -> Running {
        self.spawn(Command::new(SIMOUN).args(arguments))
    }

    /// Runs any command here, with no display and without the VM's warnings.
    pub fn spawn(&self, command: &mut Command) -> Running {
        Running::start(self.confine(command).env("SIMOUN_LOG", "error").env("TERM", "xterm"))
    }

    /// For a test that gives the command an environment of its own.
    pub fn simoun(&self) -> Command {
        let mut command = Command::new(SIMOUN);
        self.confine(&mut command);
        command
    }

    fn confine<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.current_dir(self.folder()).env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY")
    }
}

/// The command would inherit it if the tests were started under `nohup` or in the background.
fn stop_ignoring_signals() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        for signal in [SIGHUP, SIGINT] {
            signal_hook::flag::register_conditional_default(signal, Arc::new(true.into())).unwrap();
        }
    });
}

pub fn built_in_image() -> &'static [u8] {
    include_bytes!(concat!(env!("OUT_DIR"), "/built-in.image"))
}

pub fn simoun(arguments: &[&str]) -> Outcome {
    Scratch::new().run(arguments)
}

/// A process that ends with the test.
pub struct Running {
    child: RefCell<Child>,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
    lines_taken: Cell<usize>,
}

impl Running {
    pub fn start(command: &mut Command) -> Running {
        Running::with_input(command, Stdio::piped())
    }

    pub fn with_input(command: &mut Command, input: Stdio) -> Running {
        stop_ignoring_signals();
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().unwrap());
        let sink = |file: &NamedTempFile| File::create(file).unwrap();
        let child = command.stdin(input).stdout(sink(&stdout)).stderr(sink(&stderr)).spawn().unwrap();
        Running { child: child.into(), stdout, stderr, lines_taken: Cell::new(0) }
    }

    pub fn type_in(&mut self, text: &str) {
        self.child.get_mut().stdin.as_mut().unwrap().write_all(text.as_bytes()).unwrap();
    }

    pub fn close_input(&mut self) {
        self.child.get_mut().stdin = None;
    }

    /// Waits until either stream has `text`.
    pub fn wait_for(&mut self, text: &str) {
        self.wait(text, |stdout, stderr| (stdout.contains(text) || stderr.contains(text)).then_some(()));
    }

    /// Waits for the next line of stdout.
    pub fn line(&self) -> String {
        let index = self.lines_taken.replace(self.lines_taken.get() + 1);
        self.wait("further line", |stdout, _| {
            let line = stdout.split_inclusive('\n').nth(index)?.strip_suffix('\n')?;
            Some(line.trim_end_matches('\r').to_owned())
        })
    }

    #[track_caller]
    pub fn expect(&self, lines: &[&str]) {
        for line in lines {
            assert_eq!(self.line(), *line);
        }
    }

    fn wait<T>(&self, what: &str, find: impl Fn(&str, &str) -> Option<T>) -> T {
        let start = Instant::now();
        loop {
            let is_over = self.child.borrow_mut().try_wait().unwrap().is_some() || start.elapsed() > PATIENCE;
            let (stdout, stderr) = (contents(&self.stdout), contents(&self.stderr));
            if let Some(found) = find(&stdout, &stderr) {
                return found;
            }
            assert!(!is_over, "no {what:?} in {stdout}{stderr}");
            sleep(Duration::from_millis(2));
        }
    }

    pub fn id(&self) -> u32 {
        self.child.borrow().id()
    }

    pub fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    pub fn ends_within(&mut self, limit: Duration) -> bool {
        self.child.get_mut().wait_timeout(limit).unwrap().is_some()
    }

    /// Closes stdin, and waits for the end.
    pub fn finish(mut self) -> Outcome {
        self.close_input();
        let status = self.child.get_mut().wait_timeout(PATIENCE).unwrap();
        let (stdout, stderr) = (contents(&self.stdout), contents(&self.stderr));
        Outcome {
            status: status.unwrap_or_else(|| panic!("it hangs after {stdout}{stderr}")),
            stdout,
            stderr,
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let child = self.child.get_mut();
        child.kill().and_then(|()| child.wait()).unwrap();
    }
}

fn contents(file: &NamedTempFile) -> String {
    String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned()
}

#[derive(Debug)]
pub struct Outcome {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// It succeeded, and these lines are all of its stdout.
    #[track_caller]
    pub fn prints(&self, lines: &str) -> &Self {
        assert!(self.status.success() && self.stdout.strip_suffix('\n') == Some(lines), "{self:#?}");
        self
    }

    #[track_caller]
    pub fn exits(&self, status: i32) -> &Self {
        assert_eq!(self.status.code(), Some(status), "{self:#?}");
        self
    }

    #[track_caller]
    pub fn complains(&self, text: &str) -> &Self {
        assert!(self.stderr.contains(text), "no {text:?} in {self:#?}");
        self
    }

    /// It gave up with status 2 and one line that has `cause`.
    #[track_caller]
    pub fn refuses(&self, cause: &str) {
        self.exits(2).complains(cause);
        assert!(self.stdout.is_empty() && self.stderr.lines().count() == 1, "{self:#?}");
    }
}
