//! A check of everything that the collector relies on.

use rustc_hash::FxHashSet;

use super::Cycle;
use super::live_words::LiveWords;
use super::mark::Marker;
use crate::address::Address;
use crate::{ClassIndex, Format, Heap, Oop};

impl Heap {
    /// Every slot names an object, every object has a class, and every reference from old space into
    /// the nursery is remembered. During a cycle, no reference can escape the marker.
    pub fn verify(&self) -> Result<(), String> {
        let regions = self.regions();
        let headers = regions.clone().map(LiveWords::new);
        let region_of = |address: Address| regions.iter().position(|region| region.contains(&address));
        let mut old_bytes = 0;
        for object in self.all_from(self.space.old.start) {
            let region = region_of(object.address()).ok_or("an object lies outside its space")?;
            headers[region].insert(object.address(), 8);
            old_bytes += if self.is_young(object) { 0 } else { object.footprint() };
        }
        if old_bytes > self.old_bytes() {
            return Err(format!("old space holds {old_bytes} bytes, and counts {}", self.old_bytes()));
        }
        let is_object =
            |oop: Oop| region_of(oop.address()).is_some_and(|region| headers[region].contains(oop.address()));
        let pending =
            if let Cycle::Marking(marking) = &self.cycle { Some(Pending::of(&marking.marker)) } else { None };
        for object in self.all_from(self.space.old.start) {
            let class = object.header().class();
            if class != ClassIndex::FORWARDER && self.class_at(class) == self.nil() {
                return Err(format!("{object:?} has the unused class index {}", class.0));
            }
            for index in 0..object.pointer_count() {
                let oop = object.slot(index).oop();
                let fault = if !oop.is_immediate() && !is_object(oop) {
                    "is no object"
                } else if self.is_young(object) || self.is_remembered(object, index) {
                    continue;
                } else if self.is_young(oop) {
                    "is young but not remembered"
                } else if pending.as_ref().is_some_and(|pending| pending.misses(object, oop)) {
                    "will not be marked"
                } else {
                    continue;
                };
                let class = self.class_name(self.class_at(class));
                return Err(format!(
                    "slot {index} of {object:?}, of class {class}, holds {oop:?}, which {fault}"
                ));
            }
        }
        Ok(())
    }
}

/// What a marker that is half done has yet to look at.
struct Pending<'a> {
    marker: &'a Marker,
    holders: FxHashSet<Oop>,
    targets: FxHashSet<Oop>,
}

impl Pending<'_> {
    fn of(marker: &Marker) -> Pending<'_> {
        let (work, findings) = (&marker.tracer.work, &marker.tracer.findings);
        let unscanned = work.pieces.iter().chain(&findings.weak).map(|slots| slots.object);
        let holders =
            unscanned.chain(marker.waiting.all()).chain(marker.forwarders.iter().copied()).collect();
        let targets = work.edges.iter().chain(&findings.forwarded).map(|edge| edge.target).collect();
        Pending { marker, holders, targets }
    }

    fn misses(&self, holder: Oop, referent: Oop) -> bool {
        self.marker.is_marked(holder)
            && !self.marker.is_marked(referent)
            && holder.header().format() != Format::WEAK
            && !self.holders.contains(&holder)
            && !self.targets.contains(&referent)
    }
}
