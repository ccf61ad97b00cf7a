//! Flamegraphs of one profile, and of the difference between two.

use std::io::Result;

use rustc_hash::{FxHashMap, FxHashSet};

use super::svg::{Bands, Bar, Look, Picture};
use super::tree::Node;
use crate::comparison::Comparison;
use crate::costs::{Costs, percent};
use crate::{Frame, Kind, Profile, View};

pub const PLAIN: u32 = 0xD0D0D0;
const PALE: u32 = 0xECECEC;
const GREW: u32 = 0xFF8A80;
const SHRANK: u32 = 0x8AB4FF;
/// The bars of the methods that stand out, and of the others.
const BARS: [u32; 2] = [0xFFC9A3, 0xF1E6DC];
/// Percentages of a profile. A method that costs the first has a bar and is never folded away, and one
/// that costs the second has its frames outlined.
const COSTLY: f64 = 2.5;
const OUTSTANDING: f64 = 8.0;
/// A fold lists its frames if it has this percentage, and a frame is outlined if it has half.
const LISTED: f64 = 1.0;

fn colour(kind: Kind) -> u32 {
    match kind {
        Kind::Interpreted => 0xF4A259,
        Kind::Quick => 0xF2DC6B,
        Kind::Optimised => 0x6CC57C,
        Kind::Inlined => 0xA9E2D5,
        Kind::Primitive => 0x7FB2F0,
        Kind::Collector => 0xEE7B7B,
        Kind::Runtime => 0xC3A6E8,
        Kind::Idle => 0xE9EDF2,
        Kind::Rust => 0xCDB39B,
        Kind::Label => PLAIN,
    }
}

pub fn render(profile: &Profile, view: &View) -> Result<String> {
    let costs = Costs::new(|| view.busy_stacks(profile));
    let (mut root, mut kinds) = (Node::default(), FxHashSet::default());
    let mut add = |(frames, weight): (Vec<_>, u64)| {
        kinds.extend(frames.iter().map(|frame: &&Frame| frame.kind));
        match view.is_inverted {
            true => {
                let callers = frames[..=costs.charging.position(&frames)].iter().rev();
                root.add(callers.copied(), [weight, 0], view.splits_tiers)
            }
            false => root.add(frames.into_iter(), [weight, 0], view.splits_tiers),
        }
    };
    match view.is_unfolded {
        true => view.stacks(profile).for_each(&mut add),
        false => view.busy_stacks(profile).for_each(&mut add),
    }
    let all = root.weight();
    let cost = |name: &str| costs.methods.get(Frame::method_of(name)).map_or(0.0, |it| percent(it.cost, all));
    if !view.is_unfolded {
        let matters = |name: &str| cost(name) >= COSTLY || name.ends_with(">>DoIt");
        root.children.values_mut().for_each(|outermost| outermost.fold_chains(&matters));
    }

    let costly =
        costs.ranked_by(|method| method.cost).into_iter().take_while(|(name, _)| cost(name) >= COSTLY);
    let bars = costly.map(|(name, method)| Bar {
        name,
        remark: [vec![format!("{:.1}%", cost(name))], method.remarks()].concat().join(", "),
        share: cost(name) / 100.0,
        colour: BARS[usize::from(cost(name) < OUTSTANDING)],
    });
    let shown = Kind::ALL.into_iter().filter(|kind| kinds.contains(kind) && *kind != Kind::Label);
    let picture = Picture {
        title: super::title(profile, view),
        legend: shown.map(|kind| (kind.name(), colour(kind))).collect(),
        bars: bars.collect(),
        root,
        hangs_down: view.is_inverted,
    };
    picture.draw(|node| {
        let weight = node.weight();
        let amount = format!("{}, {:.2}%", profile.unit.amount(weight), percent(weight, all));
        let kinds =
            Kind::ALL.into_iter().zip(node.kinds).filter(|&(kind, part)| part > 0 && kind <= Kind::Primitive);
        let kinds: Vec<_> =
            kinds.map(|(kind, part)| format!("{:.0}% {}", percent(part, weight), kind.name())).collect();
        let more = match node.primitive {
            _ if !node.folded.is_empty() => list_of_fold(node, all),
            Some(primitive) if node.kinds[Kind::Primitive as usize] == weight => primitive.into(),
            _ => kinds.join(", "),
        };
        Look {
            details: if more.is_empty() { amount } else { format!("{amount}; {more}") },
            bands: if node.folded.is_empty() { bands(node) } else { [PALE; 4] },
            stands_out: cost(node.name) >= OUTSTANDING && percent(weight, all) >= LISTED / 2.0,
        }
    })
}

fn list_of_fold(node: &Node, all: u64) -> String {
    if percent(node.weight(), all) >= LISTED { node.folded.join(", ") } else { String::new() }
}

/// Each band has the colour of the kind at its middle, with the kinds laid end to end.
fn bands(node: &Node) -> Bands {
    [1, 3, 5, 7].map(|eighths| {
        let mut so_far = 0;
        let reached = Kind::ALL.into_iter().find(|&kind| {
            so_far += u128::from(node.kinds[kind as usize]);
            8 * so_far > eighths * u128::from(node.weight())
        });
        reached.map_or(PLAIN, colour)
    })
}

/// Both profiles in one, so that what has gone has a width too. Only the marked changes have a colour.
pub fn difference(comparison: &Comparison, view: &View) -> Result<String> {
    let growths: FxHashMap<_, _> =
        comparison.marked.iter().map(|change| (change.name, change.growth)).collect();
    let mut root = Node::default();
    for stack in &comparison.stacks {
        let end = stack.frames.iter().rposition(|frame| Some(frame.method()) == stack.marked);
        match view.is_inverted {
            true => root.add(
                stack.frames[..=end.unwrap_or(stack.charged_at)].iter().rev().copied(),
                stack.weights,
                false,
            ),
            false => root.add(stack.frames.iter().copied(), stack.weights, false),
        }
    }
    let growth = |name: &str| growths.get(Frame::method_of(name)).copied();
    if !view.is_unfolded {
        root.fold_chains(&|name| growth(name).is_some());
    }
    let (all, colour) = (root.weight(), |growth: f64| if growth > 0.0 { GREW } else { SHRANK });
    let amounts = |weights: [u64; 2]| {
        let [before, after] = weights.map(|weight| comparison.unit.amount(weight));
        format!("{before} before, {after} after")
    };
    let bars = comparison.marked.iter().map(|change| Bar {
        name: change.name,
        remark: format!("{:+.1}%, {}", 100.0 * change.growth, amounts(change.weights)),
        share: percent(change.weights[0] + change.weights[1], all) / 100.0,
        colour: colour(change.growth),
    });
    let legend = [("grew", GREW), ("shrank or gone", SHRANK), ("within the noise", PALE)];
    let picture = Picture {
        title: super::title_of_difference(comparison),
        legend: legend.map(|(name, colour)| (name.to_owned(), colour)).into(),
        bars: bars.collect(),
        root,
        hangs_down: view.is_inverted,
    };
    picture.draw(|node| Look {
        details: format!("{}; {}", amounts(node.weights), list_of_fold(node, all))
            .trim_end_matches("; ")
            .into(),
        bands: [growth(node.name).map_or(PALE, colour); 4],
        stands_out: false,
    })
}
