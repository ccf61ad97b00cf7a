//! The profiler's options and files, and switching it on and off by signal.

use std::path::Path;

use anyhow::{Context, Result};
use clap::Args;
use clap::builder::{PathBufValueParser, TypedValueParser};
use simoun_profiler::View;
use simoun_profiler::export::{Destination, Format};
use simoun_vm::plugin::Proxy;
use simoun_vm::{ProfilerSettings, Recording, Vm};

#[derive(Args, Clone, Debug, Default, PartialEq)]
#[command(next_help_heading = "Profiler options")]
pub struct ProfileArgs {
    /// Write a profile on exit: .svg, .folded, .pb.gz (pprof), .json (timeline), or a table to .txt or -; may be repeated
    #[arg(long, value_name = "FILE", value_parser = profile_file())]
    profile: Vec<Destination>,

    /// Samples a second [default: 331, or 199 for --stats alone]
    #[arg(long, value_name = "HZ", value_parser = clap::value_parser!(u32).range(1..=20_000))]
    profile_rate: Option<u32>,

    /// Show the VM's own Rust functions under primitives, the collector and the runtime
    #[arg(long, requires = "profile")]
    profile_rust: bool,

    /// Write the allocated bytes by stack and class on exit, in any format of --profile but .json; may be repeated
    #[arg(long, value_name = "FILE", value_parser = timeless_file())]
    profile_allocations: Vec<Destination>,

    /// Write which objects retain the most memory on exit; - is stderr
    #[arg(long, value_name = "FILE", value_parser = any_file())]
    profile_heap: Option<Destination>,

    /// Write the count and time of each interpreted bytecode and each primitive on exit; - is stderr
    #[arg(long, value_name = "FILE", value_parser = any_file())]
    profile_counts: Option<Destination>,

    /// Print this method's tier, inlining, deoptimisations and sampled code on exit; may be repeated
    #[arg(long, value_name = "Class>>selector", value_parser = crate::args::method_name)]
    explain: Vec<String>,

    /// Name generated code for Linux's perf, in /tmp/perf-PID.map
    #[arg(long)]
    perf_map: bool,

    #[command(flatten)]
    view: ViewArgs,
}

#[derive(Args, Clone, Debug, Default, PartialEq)]
#[command(next_help_heading = "Views of a profile")]
pub struct ViewArgs {
    /// Show only the methods whose names have this text, and what they call
    #[arg(long, value_name = "TEXT")]
    focus: Option<String>,

    /// Show only the processes whose labels have this text
    #[arg(long, value_name = "TEXT")]
    process: Option<String>,

    /// Draw the costly methods on top, with their callers below them
    #[arg(long)]
    inverted: bool,

    /// Draw a frame for each tier of a method
    #[arg(long)]
    split_tiers: bool,

    /// Draw every frame of long chains of calls, and idle time
    #[arg(long)]
    unfolded: bool,
}

impl ViewArgs {
    pub fn view(&self) -> View {
        View {
            focus: self.focus.clone(),
            process: self.process.clone(),
            is_inverted: self.inverted,
            splits_tiers: self.split_tiers,
            is_unfolded: self.unfolded,
        }
    }
}

pub fn timeless_file() -> impl TypedValueParser<Value = Destination> {
    profile_file()
        .try_map(|file| if file.is_timeline() { Err("only --profile writes a timeline") } else { Ok(file) })
}

fn profile_file() -> impl TypedValueParser<Value = Destination> {
    PathBufValueParser::new().try_map(|path| Format::of(&path).and_then(|_| Destination::new(&path)))
}

pub fn any_file() -> impl TypedValueParser<Value = Destination> {
    PathBufValueParser::new().try_map(|path| Destination::new(&path))
}

pub fn cannot_write(destination: &Destination) -> String {
    format!("cannot write {}", destination.0.display())
}

impl ProfileArgs {
    pub fn start(&self, vm: &mut Vm, wants_time_shares: bool) -> Result<()> {
        if !wants_time_shares && *self == ProfileArgs::default() {
            return Ok(());
        }
        let settings = ProfilerSettings {
            rate: self.profile_rate,
            stacks: !self.profile.is_empty(),
            timeline: self.profile.iter().any(Destination::is_timeline),
            rust_frames: self.profile_rust,
            allocations: !self.profile_allocations.is_empty(),
            counts: self.profile_counts.is_some(),
            explained: self.explain.clone(),
            perf_map: self.perf_map,
        };
        vm.start_profiling(settings).context("cannot start the profiler")
    }

    pub fn write(&self, vm: &mut Proxy, recording: &Recording) -> Result<()> {
        let time = self.profile.iter().map(|file| (file, &recording.time));
        let allocations = self.profile_allocations.iter().zip(recording.allocations.iter().cycle());
        let profiles = time
            .chain(allocations)
            .map(|(file, profile)| (file, file.write_profile(profile, &self.view.view())));
        let stderr = Destination("-".into());
        let texts = (self.profile_counts.iter().zip(&recording.counts))
            .chain([&stderr].into_iter().zip(&recording.explanations));
        let texts = texts.map(|(file, text)| (file, file.write(text.as_bytes())));
        let heap = self.profile_heap.iter().map(|file| (file, file.write(vm.survey().report().as_bytes())));
        // One file's failure does not lose the others.
        let outcomes: Vec<_> = profiles.chain(texts).chain(heap).collect();
        outcomes.into_iter().try_for_each(|(file, outcome)| outcome.with_context(|| cannot_write(file)))
    }
}

/// The profiles that signals ask for.
#[derive(Default)]
struct Switch {
    count: u32,
    open: Option<(u32, Destination)>,
}

/// Starts a profile, or stops the one that the last call started and writes it.
pub fn toggle(vm: &mut Proxy) {
    crate::complain(try_toggle(vm).unwrap_or_else(|error| format!("{error:#}")));
}

fn try_toggle(vm: &mut Proxy) -> Result<String> {
    let switch = vm.state::<Switch>();
    if let Some((number, file)) = switch.open.take() {
        vm.close_excerpt(number).with_context(|| cannot_write(&file))?;
        return Ok(format!("wrote {}", file.0.display()));
    }
    switch.count += 1;
    let name = format!("simoun-{}-{}.svg", std::process::id(), switch.count);
    let file = Destination::new(Path::new(&name)).with_context(|| format!("cannot write {name}"))?;
    let number = vm.open_excerpt(file.clone()).context("cannot start the profiler")?;
    vm.state::<Switch>().open = Some((number, file));
    Ok(format!("profiling into {name} until the next SIGUSR2"))
}

pub fn report_retainers(vm: &mut Proxy) {
    simoun_vm::report(format_args!("{}", vm.survey().report()));
}
