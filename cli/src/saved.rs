//! The commands that report on saved profiles and images: `draw`, `diff` and `retainers`.

use std::fs::File;
use std::io::{BufReader, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use simoun_profiler::Profile;
use simoun_profiler::export::{Destination, Format};
use simoun_profiler::memory::Survey;

use crate::args::VmArgs;
use crate::images;
use crate::output::Stdout;
use crate::profile::{ViewArgs, cannot_write, timeless_file};

#[derive(Args, Debug)]
pub struct DrawArgs {
    /// A profile that was saved as .folded, .pb.gz or .json
    profile: PathBuf,
    /// Write this .svg, .txt, .folded or .pb.gz [default: a table on stdout]
    #[arg(short, long, value_name = "FILE", value_parser = timeless_file())]
    output: Option<Destination>,
    #[command(flatten)]
    view: ViewArgs,
}

#[derive(Args, Debug)]
pub struct DiffArgs {
    /// The earlier profile, as .folded, .pb.gz or .json; or the earlier image
    before: PathBuf,
    /// The later one
    after: PathBuf,
    /// Write this .svg or .txt [default: a table on stdout]
    #[arg(short, long, value_name = "FILE", value_parser = timeless_file())]
    output: Option<Destination>,
    #[command(flatten)]
    view: ViewArgs,
}

#[derive(Args, Debug)]
pub struct RetainersArgs {
    image: PathBuf,
}

impl DrawArgs {
    pub fn run(&self) -> Result<()> {
        let (profile, view) = (read_profile(&self.profile)?, self.view.view());
        ensure!(
            profile.total() == 0 || view.stacks(&profile).next().is_some(),
            "no stack of {} matches --focus and --process",
            self.profile.display()
        );
        write(&self.output, &format_of(&self.output)?.render(&profile, &view)?)
    }
}

impl DiffArgs {
    pub fn run(&self, vm: &VmArgs) -> Result<()> {
        let format = format_of(&self.output)?;
        let is_image = |path: &Path| path.extension().is_some_and(|extension| extension == "image");
        let difference = if is_image(&self.before) || is_image(&self.after) {
            ensure!(format == Format::Table, "the difference between two images is written as .txt");
            survey(&self.before, vm)?.difference(&survey(&self.after, vm)?)
        } else {
            format.render_difference(
                [&read_profile(&self.before)?, &read_profile(&self.after)?],
                &self.view.view(),
            )?
        };
        write(&self.output, difference.as_bytes())
    }
}

impl RetainersArgs {
    pub fn run(&self, vm: &VmArgs) -> Result<()> {
        write(&None, survey(&self.image, vm)?.report().as_bytes())
    }
}

fn survey(image: &Path, vm: &VmArgs) -> Result<Survey> {
    Ok(Survey::of(&images::load(Some(image), vm.max_heap)?.heap, &[]))
}

/// Other tools give folded stacks all sorts of names.
fn read_profile(path: &Path) -> Result<Profile> {
    let format = Format::of(path).ok().filter(|&format| format != Format::Table).unwrap_or(Format::Folded);
    File::open(path)
        .and_then(|file| format.read(BufReader::new(file)))
        .with_context(|| format!("cannot read {}", path.display()))
}

fn format_of(output: &Option<Destination>) -> Result<Format> {
    Ok(output.as_ref().map_or(Ok(Format::Table), |file| Format::of(&file.0))?)
}

fn write(output: &Option<Destination>, bytes: &[u8]) -> Result<()> {
    match output {
        Some(file) => file.write(bytes).with_context(|| cannot_write(file)),
        None => Ok(Stdout.write_all(bytes)?),
    }
}
