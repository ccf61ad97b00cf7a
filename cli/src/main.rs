//! The `simoun` command.

use std::ffi::OsString;
use std::process::ExitCode;

use simoun_vm::{Ending, JitMode, Options, Vm};

fn main() -> anyhow::Result<ExitCode> {
    env_logger::Builder::from_env(env_logger::Env::new().filter_or("SIMOUN_LOG", "warn")).init();
    let mut words: Vec<OsString> = std::env::args_os().skip(1).collect();
    let flags = words.iter().take_while(|word| word.as_encoded_bytes().starts_with(b"-")).count();
    let mut options = Options { vm_arguments: words.drain(..flags).collect(), ..Options::default() };
    let mut wants_statistics = false;
    for flag in options.vm_arguments.clone() {
        match flag.to_str().unwrap_or_default() {
            "--jit=off" => options.jit = JitMode::Off,
            "--jit=quick" => options.jit = JitMode::Quick,
            "--jit=eager" => options.jit = JitMode::Eager,
            "--stress=gc" => options.stress_gc = true,
            "--stress=deopt" => options.stress_deopt = true,
            "--stats=-" => wants_statistics = true,
            other => options.printed.extend(other.strip_prefix("--print=").map(str::to_owned)),
        }
    }
    options.image_path = std::path::absolute(words.remove(0))?;
    options.image_arguments = words;
    let heap = simoun_image::file::read(std::fs::File::open(&options.image_path)?, 16 << 30)?;
    let mut vm = Vm::new(heap, simoun_plugins::all(), options)?;
    let ending = vm.run();
    if wants_statistics {
        eprintln!("{:?} {:?}", vm.statistics, vm.heap.statistics);
    }
    Ok(match ending {
        Ending::Quit(status) => ExitCode::from(status as u8),
        Ending::Terminated => ExitCode::FAILURE,
        Ending::Fault(report) => anyhow::bail!(report),
    })
}
