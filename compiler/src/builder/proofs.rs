//! What the tests on a path have proved, and which of them each unchecked access rests on.
//!
//! No fast path says what it depends on. An access gets the proofs of its object's class and of
//! everything that its bytecode has required so far, so one cannot be forgotten.

use smallvec::smallvec;

use super::{Builder, Edge, Fact};
use crate::ir::*;
use crate::maps::ActivationMap;

impl Builder<'_> {
    /// What a test on this edge has added to the value's own `known` type.
    fn fact_about<'edge>(&self, edge: &'edge Edge, value: Value) -> Option<&'edge Fact> {
        let is_exact = matches!(self.graph[value].known, Type::Class(_));
        if is_exact { None } else { edge.facts.iter().rev().find(|fact| fact.value == value) }
    }

    pub(super) fn type_on(&self, edge: &Edge, value: Value) -> Type {
        self.fact_about(edge, value).map_or(self.graph[value].known, |fact| fact.known)
    }

    pub(super) fn type_of(&self, value: Value) -> Type {
        self.type_on(&self.here, value)
    }

    /// Empty if its type is unknown.
    pub(super) fn proofs_of_type(&self, value: Value) -> Proofs {
        let tested = self.fact_about(&self.here, value);
        tested.map_or_else(|| self.graph.proofs_of_known(value), |fact| smallvec![fact.proof])
    }

    /// The test has answered true. Quick code is not told when an object changes class, so it
    /// remembers only what cannot.
    pub(super) fn learn(&mut self, test: Test, value: Value, proof: Proof) {
        const MAX_FACTS: usize = 32;
        let known = Type::proved_by(test);
        if known != Type::Unknown && (self.is_optimising || known.is_immediate()) {
            if self.here.facts.len() == MAX_FACTS {
                self.here.facts.remove(0);
            }
            self.here.facts.push(Fact { value, known, proof });
        }
    }

    /// Keeps the facts that hold on all of the edges. If no one test proves a fact on them all, coming
    /// to the merge does.
    pub(super) fn merge_facts(merged: &mut Edge, others: &[Edge]) {
        merged.facts.retain(|fact| {
            others.iter().all(|edge| {
                let same =
                    edge.facts.iter().find(|each| (each.value, each.known) == (fact.value, fact.known));
                if same.is_some_and(|same| same.proof != fact.proof) {
                    fact.proof = Proof::Arrival(merged.block);
                }
                same.is_some()
            })
        });
    }

    /// The rest of this bytecode relies on these.
    pub(super) fn rely_on(&mut self, proofs: impl IntoIterator<Item = Proof>) {
        if self.is_optimising {
            include(&mut self.here.required, proofs);
        }
    }

    /// The rest of this bytecode relies on something that follows from these values and their types.
    pub(super) fn rely_on_types(&mut self, values: &[Value]) {
        if self.is_optimising {
            self.rely_on([Proof::Given]);
            values.iter().for_each(|&value| self.rely_on(self.proofs_of_type(value)));
        }
    }

    /// The rest of this activation relies on what has been required so far.
    pub(super) fn stand_on_requirements(&mut self) {
        let required = self.here.required.clone();
        include(&mut self.current_mut().standing, required);
    }

    pub(super) fn proofs_for(&self, op: Op, arguments: &[Value]) -> Proofs {
        let object = arguments[0];
        let mut proofs = self.proofs_of_type(object);
        if op.trusts() == Trusts::Requirements || proofs.is_empty() {
            include(&mut proofs, self.here.required.iter().copied());
            let own = self.here.values.get(ActivationMap::CLOSURE..=ActivationMap::RECEIVER);
            if own.is_some_and(|own| own.contains(&object)) || self.current().home_context == Some(object) {
                include(&mut proofs, self.current().standing.iter().copied());
            }
        }
        proofs
    }
}
