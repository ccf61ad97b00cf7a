//! What makes an operation safe, as edges of the graph.
//!
//! A load checks nothing: it is safe only because some test has passed. Each such node names those
//! tests, its *proofs*, and no pass may put it where one of them has not happened. A pass that removes
//! a test says what proves the same instead, and the test's dependents inherit that.

use smallvec::{SmallVec, smallvec};

use super::{Block, Graph, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Proof {
    /// It holds wherever the node's arguments are: the caller has checked it, or this code has made them.
    Given,
    /// This guard has passed.
    Guard(Value),
    /// Control has come to this block: along one edge of a branch, or to a merge where the fact holds
    /// on every way in.
    Arrival(Block),
}

pub type Proofs = SmallVec<[Proof; 2]>;

/// Adds those that say something new. `Given` says nothing beside another proof.
pub fn include(proofs: &mut Proofs, more: impl IntoIterator<Item = Proof>) {
    for proof in more {
        if proofs[..] == [Proof::Given] {
            proofs[0] = proof;
        } else if proofs.is_empty() || proof != Proof::Given && !proofs.contains(&proof) {
            proofs.push(proof);
        }
    }
}

impl Graph {
    /// What the node's own `known` type rests on. Nothing, if it has none.
    pub fn proofs_of_known(&self, value: Value) -> Proofs {
        match &self[value] {
            node if node.known == Type::Unknown => Proofs::new(),
            node if node.proofs.is_empty() => smallvec![Proof::Given],
            node => node.proofs.clone(),
        }
    }

    /// A test has been removed, because its answer follows from `instead`.
    pub fn discharge(&mut self, proof: Proof, instead: Proofs) {
        self.discharged.insert(proof, if instead.is_empty() { smallvec![Proof::Given] } else { instead });
    }

    /// Replaces each of the node's proofs that has been discharged.
    pub(super) fn resolve_proofs(&mut self, value: Value) {
        while let Some((index, instead)) = (self[value].proofs.iter().enumerate())
            .find_map(|(index, proof)| Some((index, self.discharged.get(proof)?.clone())))
        {
            self[value].proofs.remove(index);
            include(&mut self[value].proofs, instead);
        }
    }
}
