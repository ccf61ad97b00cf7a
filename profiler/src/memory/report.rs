//! A survey of a heap as text, and the difference between two.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;

use super::retainers::Retainer;
use super::{Census, Count, Survey};
use crate::costs::percent;

const ROWS: usize = 10;

fn megabytes(bytes: impl TryInto<i64>) -> f64 {
    bytes.try_into().unwrap_or(i64::MAX) as f64 / 1e6
}

impl Retainer {
    fn details(&self) -> String {
        let classes = self.contents.ranked().into_iter().take(3);
        let classes: Vec<_> = classes.map(|(name, count)| format!("{} {name}", count.objects)).collect();
        format!("{:19}holds {}\n{:19}by {}\n", "", classes.join(", "), "", self.steps.join(" > "))
    }
}

impl Survey {
    pub fn report(&self) -> String {
        let Count { objects, bytes: all } = self.classes.total();
        let mut text =
            format!("Live: {:.1} MB in {objects} objects\n\n share        MB  retained by\n", megabytes(all));
        for retainer in self.retainers.iter().take(ROWS) {
            let (bytes, name) = (retainer.contents.total().bytes, &retainer.name);
            _ = write!(
                text,
                "{:5.1}% {:9.2}  {name}\n{}",
                percent(bytes, all),
                megabytes(bytes),
                retainer.details()
            );
        }
        format!("{text}\n{}", self.classes.table(ROWS))
    }

    /// What has grown and shrunk from this survey to `later`. Retainers are matched by name.
    pub fn difference(&self, later: &Survey) -> String {
        let [before, after] = [self, later].map(|survey| megabytes(survey.classes.total().bytes));
        let mut text =
            format!("Live: {before:.1} MB before, {after:.1} MB after\n\n        MB change  retained by\n");
        let [earlier_retainers, later_retainers] = [self, later].map(|survey| {
            let mut census = Census::default();
            for retainer in &survey.retainers {
                *census.0.entry(retainer.name.clone()).or_default() += retainer.contents.total();
            }
            census
        });
        for (name, _, bytes) in changes(&earlier_retainers, &later_retainers) {
            let example =
                later.retainers.iter().chain(&self.retainers).find(|retainer| retainer.name == name);
            _ = write!(
                text,
                "{:+17.2}  {name}\n{}",
                megabytes(bytes),
                example.map(Retainer::details).unwrap_or_default()
            );
        }
        _ = writeln!(text, "\n{:<36} {:>10} {:>12}", "Classes that changed most", "instances", "bytes");
        for (name, objects, bytes) in changes(&self.classes, &later.classes) {
            _ = writeln!(text, "  {name:<34} {objects:>+10} {bytes:>+12}");
        }
        text
    }
}

/// The names whose bytes changed most, each with its change in objects and in bytes.
fn changes<'a>(before: &'a Census, after: &'a Census) -> Vec<(&'a str, i64, i64)> {
    let mut changes = BTreeMap::<&str, (i64, i64)>::new();
    for (census, sign) in [(before, -1), (after, 1)] {
        for (name, count) in &census.0 {
            let change = changes.entry(name).or_default();
            *change = (change.0 + sign * count.objects as i64, change.1 + sign * count.bytes as i64);
        }
    }
    let changed = changes.into_iter().filter(|&(_, (_, bytes))| bytes != 0);
    let mut changes: Vec<_> = changed.map(|(name, (objects, bytes))| (name, objects, bytes)).collect();
    changes.sort_by_key(|&(_, _, bytes)| Reverse(bytes.abs()));
    changes.truncate(ROWS);
    changes
}
