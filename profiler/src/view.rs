//! Which part of a profile a report shows, and how.

use crate::{Frame, Kind, Profile};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct View {
    /// Only stacks with a frame whose name has this text, from the outermost such frame on.
    pub focus: Option<String>,
    /// Only processes whose label has this text.
    pub process: Option<String>,
    /// A flamegraph starts from the methods that are charged, and goes on to their callers.
    pub is_inverted: bool,
    /// A flamegraph has a frame for each tier of a method.
    pub splits_tiers: bool,
    /// A flamegraph has every frame of a long chain of calls, and idle time too.
    pub is_unfolded: bool,
}

/// Frames, outermost first, and their weight.
pub type Stack<'a> = (Vec<&'a Frame>, u64);

impl View {
    pub fn stacks<'a>(&self, profile: &'a Profile) -> impl Iterator<Item = Stack<'a>> {
        profile.stacks().filter_map(|(mut frames, weight)| {
            if let Some(text) = &self.process {
                frames.first().filter(|root| root.is_process() && root.name.contains(text))?;
            }
            if let Some(text) = &self.focus {
                frames.drain(..frames.iter().position(|frame| frame.name.contains(text))?);
            }
            Some((frames, weight))
        })
    }

    /// Without those of an image that had nothing to do.
    pub fn busy_stacks<'a>(&self, profile: &'a Profile) -> impl Iterator<Item = Stack<'a>> {
        self.stacks(profile).filter(|(frames, _)| frames.iter().all(|frame| frame.kind != Kind::Idle))
    }
}
