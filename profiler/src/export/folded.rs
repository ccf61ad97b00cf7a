//! Folded stacks: a line for each, with `;` between its frames and its weight at the end.

use std::io::{BufRead, Error, ErrorKind, Result};

use crate::{Frame, Kind, Profile, Unit, View};

/// The format has no escapes, so a semicolon in a name is written as the full-width one.
const SEMICOLON: &str = "\u{FF1B}";

/// The first four are the ones that other tools know from Java's profilers.
fn suffix(kind: Kind) -> &'static str {
    match kind {
        Kind::Interpreted => "_[0]",
        Kind::Quick => "_[1]",
        Kind::Optimised => "_[j]",
        Kind::Inlined => "_[i]",
        Kind::Primitive => "_[p]",
        Kind::Collector => "_[g]",
        Kind::Runtime => "_[r]",
        Kind::Idle => "_[z]",
        Kind::Rust => "_[n]",
        Kind::Label => "",
    }
}

pub fn render(profile: &Profile, view: &View) -> String {
    let spell = |frame: &&Frame| frame.name.replace(';', SEMICOLON) + suffix(frame.kind);
    let mut lines: Vec<String> = (view.stacks(profile))
        .map(|(stack, weight)| {
            format!("{} {weight}\n", stack.iter().map(spell).collect::<Vec<_>>().join(";"))
        })
        .collect();
    lines.sort_unstable();
    lines.concat()
}

pub fn read(input: impl BufRead) -> Result<Profile> {
    let mut profile = Profile::new(Unit::Unknown);
    let mut total = 0u64;
    for (index, line) in input.lines().enumerate() {
        let line = line?;
        let line = line.trim_start_matches('\u{FEFF}').trim();
        if line.is_empty() {
            continue;
        }
        let invalid = |what| Error::new(ErrorKind::InvalidData, format!("line {} {what}", index + 1));
        let parts = line.rsplit_once(' ').and_then(|(stack, weight)| Some((stack, weight.parse().ok()?)));
        let (stack, weight) = parts.ok_or_else(|| invalid("is not a stack followed by a count"))?;
        total = total
            .checked_add(weight)
            .filter(|&sum| sum <= super::HEAVIEST)
            .ok_or_else(|| invalid("has too large a count"))?;
        let frames = stack.split(';').map(|word| {
            let named = Kind::ALL.into_iter().find_map(|kind| Some((word.strip_suffix(suffix(kind))?, kind)));
            let (name, kind) = named.unwrap_or((word, Kind::Label));
            profile.intern(&name.replace(SEMICOLON, ";"), kind)
        });
        let frames: Vec<_> = frames.collect();
        profile.add(frames, weight);
    }
    Ok(profile)
}
