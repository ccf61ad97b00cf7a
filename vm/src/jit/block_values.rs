//! `value` and `value:`, whose bytecodes activate a closure without a lookup.
//!
//! Compiled code sends them like any other, which comes to the same while the method that it finds is the
//! primitive. If the image has put something else there, the answer depends on the bytecode that sends.
//! Megamorphic sites share their links, so nothing links to such a method, and each send asks the runtime.

use simoun_image::bytecode::{Instruction, Selector, SpecialSelector};
use simoun_image::layout::Special;
use simoun_image::shared::Site;
use simoun_image::{ClassIndex, Oop, primitive};

use super::Jit;
use crate::sends::Found;

impl Jit<'_> {
    /// Whether the interpreter's special bytecode for `selector` would not do what the lookup has `found`.
    pub(super) fn is_replaced_value(&self, class: ClassIndex, selector: Oop, found: Found) -> bool {
        let is_selector = |which: SpecialSelector| {
            self.heap.fetch(self.heap.special(Special::SpecialSelectors), 2 * which as usize) == selector
        };
        let is_primitive = |id| primitive::is_block_value(self.code.entry(id).primitive_number.get());
        class == self.compilations.options.inlined_closure_class()
            && (is_selector(SpecialSelector::Value) || is_selector(SpecialSelector::ValueWith))
            && !matches!(found, Found::Routine(id) if is_primitive(id))
    }

    /// `None` for a site whose selector is a literal.
    pub(super) fn special_selector_at(&self, offset: i32) -> Option<SpecialSelector> {
        let site: &Site = self.code.records.get(offset);
        let method = self.heap.method(self.code.entry(site.owner.get()).method.get())?;
        match method.header.bytecode_set().decode(method.bytecodes, site.pc.get() as usize)?.0 {
            Instruction::Send { selector: Selector::Special(which), .. } => Some(which),
            _ => None,
        }
    }
}
