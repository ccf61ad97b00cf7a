//! Tables for a terminal: what a profile's methods cost, and what changed between two profiles.

use std::fmt::Write;

use crate::comparison::{Change, Comparison};
use crate::costs::{Costs, Method, percent};
use crate::{Kind, Profile, Unit, View};

const COSTLIEST: usize = 20;
const OTHER_ROWS: usize = 10;
/// A method is only on the way to another if that one has this share of its total.
const ON_THE_WAY: f64 = 85.0;

pub fn render(profile: &Profile, view: &View) -> String {
    let costs = Costs::new(|| view.busy_stacks(profile));
    let (unit, (unit_name, scale)) = (profile.unit, profile.unit.column());
    let share = |weight| format!("{:5.1}%", percent(weight, costs.all));
    let cell = |weight| format!("{} {:9.0}", share(weight), weight as f64 * scale);
    let mut text = format!("{}\n", super::title(profile, view));

    _ = writeln!(
        text,
        "\n  cost {unit_name:>9}    self   total  mostly       method, and where its cost goes"
    );
    for (name, method) in costs.ranked_by(|method| method.cost).into_iter().take(COSTLIEST) {
        let kind = method.kinds.heaviest().map(|(kind, _)| kind).filter(|&kind| kind != Kind::Label);
        let kind = kind.map(Kind::name).unwrap_or_default();
        let caller = method.callers.heaviest().filter(|&(_, weight)| 2 * weight > method.cost);
        let remarks: Vec<_> =
            method.remarks().into_iter().chain(caller.map(|it| format!("from {}", it.0))).collect();
        let (cost, own, total) = (cell(method.cost), share(method.own), share(method.total));
        let row = format!("{cost}  {own}  {total}  {kind:11}  {name}   {}", remarks.join(", "));
        _ = writeln!(text, "{}", row.trim_end());
    }

    let gathers = |method: &Method| {
        let widest = method.callees.heaviest().map_or(0, |(_, weight)| weight);
        percent(widest.max(method.cost), method.total) < ON_THE_WAY
    };
    let callers = costs.ranked_by(|method| if gathers(method) { method.total } else { 0 });
    if !callers.is_empty() {
        _ = writeln!(text, "\n total {unit_name:>9}  caller whose total is spread over several methods");
    }
    for (name, method) in callers.into_iter().take(OTHER_ROWS) {
        _ = writeln!(text, "{}  {name}", cell(method.total));
    }

    let mut leaves: Vec<_> =
        costs.leaves.iter().map(|(name, by)| (by.0.values().sum::<u64>(), name, by)).collect();
    leaves.sort_unstable_by_key(|&(weight, name, _)| (std::cmp::Reverse(weight), name));
    if !leaves.is_empty() {
        let what = if unit == Unit::Bytes { "class" } else { "library method or work of the VM" };
        _ = writeln!(text, "\n  self {unit_name:>9}  {what}, and who is charged most for it");
    }
    for (weight, name, charged) in leaves.into_iter().take(OTHER_ROWS) {
        let (method, part) = charged.heaviest().unwrap_or_default();
        _ = writeln!(text, "{}  {name}   {:.0}% {method}", cell(weight), percent(part, weight));
    }
    text
}

pub fn difference(comparison: &Comparison) -> String {
    let (unit_name, scale) = comparison.unit.column();
    let mut text = format!("{}\n", super::title_of_difference(comparison));
    _ = writeln!(text, "\n          change    before     after  {unit_name}");
    let mut row = |verdict: &str, &Change { name, weights, growth }: &Change| {
        let [before, after] = weights.map(|weight| weight as f64 * scale);
        _ = writeln!(text, "{verdict:7} {:+7.1}% {before:9.0} {after:9.0}  {name}", 100.0 * growth);
    };
    for change in &comparison.marked {
        row(verdict(change), change);
    }
    comparison.unmarked.iter().take(OTHER_ROWS).for_each(|change| row("", change));
    text + match comparison.marked.len() {
        0 => "\nNo method changed by more than the noise.\n",
        _ => "\nThe rows without a verdict are within the noise.\n",
    }
}

fn verdict(change: &Change) -> &'static str {
    match change.weights {
        [0, _] => "new",
        [_, 0] => "gone",
        _ if change.growth > 0.0 => "grew",
        _ => "shrank",
    }
}
