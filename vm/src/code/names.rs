//! Routines and their code in words, for people.

use simoun_compiler::{Request, Start};
use simoun_image::Heap;
use simoun_image::shared::{Entry, RoutineId};

use super::CodeSpace;
use super::zone::Code;

impl CodeSpace {
    /// `Class>>selector`, or `[] in Class>>selector`.
    pub fn routine_name(&self, heap: &Heap, id: RoutineId) -> String {
        let entry = self.entry(id);
        let prefix = if entry.has(Entry::IS_BLOCK) { "[] in " } else { "" };
        format!("{prefix}{}", heap.method_name(entry.method.get()))
    }

    pub fn describe_request(&self, heap: &Heap, request: Request) -> String {
        let (name, tier) =
            (self.routine_name(heap, request.routine), format!("{:?}", request.tier).to_lowercase());
        match request.start {
            Start::Activation => format!("{name} ({tier})"),
            Start::Loop(pc) => format!("{name} ({tier}, from the loop at {pc})"),
            Start::FastPath(class) => {
                format!("{name} (fast path for {})", heap.class_name(heap.class_at(class)))
            }
        }
    }

    pub fn describe_code(&self, heap: &Heap, code: &Code) -> String {
        self.describe_request(heap, code.request())
    }
}
