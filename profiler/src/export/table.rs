//! A table of self and total weight, for a terminal. A method's tiers share one row.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Kind, Profile, Unit};

/// This many rows are chosen by self weight, and as many again by total.
const ROWS: usize = 25;

#[derive(Default)]
struct Row {
    own: u64,
    total: u64,
    kinds: BTreeMap<Kind, u64>,
}

pub fn render(profile: &Profile) -> String {
    let mut rows = FxHashMap::<&str, Row>::default();
    for (mut stack, weight) in profile.stacks() {
        stack.retain(|frame| frame.kind != Kind::Rust);
        let mut counted = FxHashSet::default();
        for (depth, frame) in stack.iter().rev().enumerate().filter(|(_, frame)| counted.insert(&frame.name))
        {
            let row = rows.entry(&frame.name).or_default();
            row.own += if depth == 0 { weight } else { 0 };
            row.total += weight;
            *row.kinds.entry(frame.kind).or_default() += weight;
        }
    }
    let mut rows: Vec<_> = rows.into_iter().collect();
    rows.sort_unstable_by_key(|(name, row)| (Reverse(row.own), Reverse(row.total), *name));
    let leaves = rows.iter().take(ROWS).take_while(|(_, row)| row.own > 0).count();
    rows[leaves..].sort_by_key(|(_, row)| Reverse(row.total));

    let (unit, scale) = match profile.unit {
        Unit::Samples(interval) => ("ms", interval.as_secs_f64() * 1e3),
        Unit::Bytes => ("kB", 1e-3),
    };
    let all = profile.total() as f64;
    let cell = |weight: u64| format!("{:5.1}% {:9.0}", 100.0 * weight as f64 / all, weight as f64 * scale);
    let mut text = format!("  self {unit:>9}   total {unit:>9}  mostly       of {:.0} {unit}\n", all * scale);
    for (name, row) in rows.iter().take(leaves + ROWS) {
        let kind = row.kinds.iter().max_by_key(|&(_, weight)| weight).map(|(&kind, _)| kind);
        let kind = kind.filter(|&kind| kind != Kind::Label).map(Kind::name).unwrap_or_default();
        _ = writeln!(text, "{}  {}  {kind:11}  {name}", cell(row.own), cell(row.total));
    }
    text
}
