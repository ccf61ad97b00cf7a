//! A check of everything that the collector relies on.

use super::live_words::LiveWords;
use crate::address::{Address, objects_between};
use crate::space::UNCARDED_SLOTS;
use crate::{ClassIndex, Header, Heap, Oop};

impl Heap {
    /// Every slot names an object, every object has a class, and every reference from old space
    /// into the nursery is remembered.
    pub fn verify(&mut self) -> Result<(), String> {
        let regions = self.regions();
        let objects = || regions.iter().flat_map(|region| objects_between(region.start, region.end));
        let mut headers = regions.clone().map(|region| LiveWords::new(region.start, region.end));
        let region_of = |address: Address| regions.iter().position(|region| region.contains(&address));
        for object in objects() {
            let region = region_of(object.address()).ok_or("an object lies outside its space")?;
            headers[region].insert(object.address(), 8);
        }
        let is_object =
            |oop: Oop| region_of(oop.address()).is_some_and(|region| headers[region].contains(oop.address()));
        for object in objects() {
            let class = object.header().class();
            if class != ClassIndex::FORWARDER && self.class_at(class) == self.nil() {
                return Err(format!("{object:?} has the unused class index {}", class.0));
            }
            for index in 0..object.pointer_count() {
                let oop = object.slot(index).oop();
                let fault = if !oop.is_immediate() && !is_object(oop) {
                    "is no object"
                } else if self.is_young(oop) && !self.is_young(object) && !self.is_remembered(object, index) {
                    "is young but not remembered"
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

    fn is_remembered(&mut self, object: Oop, index: usize) -> bool {
        object.header().has(Header::REMEMBERED)
            && (index < UNCARDED_SLOTS || self.space.cards(object.slot(index), 1)[0] != 0)
    }
}
