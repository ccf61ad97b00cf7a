//! Runs scripts that call the host's plugins in the built-in image, and talks to them line by line.
#![allow(dead_code, reason = "each test file uses a part")]

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;
use std::{fs, thread};

use tempfile::TempDir;

/// Only a hung test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// A child process that ends with the test.
pub struct Running {
    pub child: Child,
    lines: Receiver<String>,
}

impl Running {
    pub fn start(command: &mut Command) -> Running {
        Running::with_input(command, Stdio::null())
    }

    pub fn with_input(command: &mut Command, input: Stdio) -> Running {
        let mut child = command.stdin(input).stdout(Stdio::piped()).spawn().unwrap();
        let (output, (sender, lines)) = (BufReader::new(child.stdout.take().unwrap()), mpsc::channel());
        thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Running { child, lines }
    }

    pub fn line(&self) -> String {
        self.lines.recv_timeout(PATIENCE).expect("another line of output")
    }

    pub fn expect(&self, lines: &[&str]) {
        lines.iter().for_each(|line| assert_eq!(self.line(), *line));
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Folder {
        Folder(tempfile::tempdir().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        fs::write(&path, contents).unwrap();
        path
    }

    pub fn concatenate(&self, parts: &[&str], whole: &str) {
        let contents = parts.iter().flat_map(|part| fs::read(self.path().join(part)).unwrap());
        self.write(whole, contents.collect::<Vec<_>>());
    }

    /// Runs a tool here. No argument holds a space.
    pub fn run(&self, line: &str) {
        let mut words = line.split(' ');
        let output =
            Command::new(words.next().unwrap()).args(words).current_dir(self.path()).output().unwrap();
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    }

    pub fn simoun(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_simoun"));
        command.current_dir(self.path()).env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
        command
    }

    /// In the script, `nil socketError: handle` calls `primitiveSocketError` of `modules`, with `with:`
    /// before each further argument, and answers `#failed` if that fails.
    pub fn script(&self, options: &[&str], modules: &str, script: &str) -> Command {
        let mut source = include_str!("prelude.st").to_owned();
        let plugins = simoun_plugins::all()
            .into_iter()
            .filter(|plugin| modules.split(' ').any(|name| name == plugin.name));
        for (module, name) in
            plugins.flat_map(|plugin| plugin.named.iter().map(move |(name, _)| (plugin.name, name)))
        {
            let stem = name.trim_start_matches("primitive");
            let selector = stem[..1].to_lowercase() + &stem[1..];
            for arity in 0..=7 {
                let rest: String = (1..arity).map(|index| format!(" with: a{index}")).collect();
                let first = if arity == 0 { "" } else { ": a0" };
                source += &format!(
                    "!Object methodsFor: 'primitives'!\n\
                    {selector}{first}{rest} <primitive: '{name}' module: '{module}'> ^#failed! !\n"
                );
            }
        }
        let image = self.write("test.image", simoun_kernel::bootstrap(&[]).unwrap());
        let mut command = self.simoun();
        command.args(options).arg(image).arg("-s").arg(self.write("script.st", source + script));
        command
    }
}
