//! The graph as text. Nothing in it depends on an address, so tests can keep snapshots, and `parse`
//! reads it back.
//!
//! ```text
//! b2: from b0 b1                         a block, and the order of its phis' arguments
//!     v5 = Unbox v1  given v4 b2         a node, its arguments and its proofs
//!     v6 = Send v5  at 12/3 [v0 v1]      and its state: the pcs, outermost first, and the values
//!     Jump b3
//! ```

use std::fmt::Write;

use rustc_hash::FxHashSet;
use simoun_image::shared::{FALSE_OFFSET, TRUE_OFFSET};

use super::{Block, Flow, Graph, Op, Proof, Representation, Value};

impl std::fmt::Display for Op {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match *self {
            Op::Binary(binary) => write!(out, "{binary:?}"),
            Op::Guard { test, expected, reason } => {
                write!(out, "Guard {}{test:?} else {reason:?}:", if expected { "" } else { "not " })
            }
            Op::Allocate(shape) => write!(out, "Allocate of class {}", shape.class.0),
            Op::FrameContext(shape) => write!(out, "FrameContext of class {}", shape.class.0),
            // These name places in the record area, which differ from run to run.
            Op::Send(_) | Op::Call(_) | Op::TailPrimitive(_) => {
                out.write_str(format!("{self:?}").split('(').next().unwrap_or_default())
            }
            other => write!(out, "{other:?}"),
        }
    }
}

fn joined<T>(items: impl IntoIterator<Item = T>, separator: &str, name: impl Fn(T) -> String) -> String {
    items.into_iter().map(name).collect::<Vec<_>>().join(separator)
}

fn names_of_blocks(blocks: &[Block]) -> String {
    joined(blocks, " ", |block| format!("b{}", block.0))
}

impl Graph {
    fn name_of(&self, value: Value) -> String {
        match self[value].op {
            Op::Word(word) => word.to_string(),
            Op::Double(bits) => format!("{:?}", f64::from_bits(bits)),
            Op::Special(FALSE_OFFSET) => "false".to_owned(),
            Op::Special(TRUE_OFFSET) => "true".to_owned(),
            Op::Special(_) => "nil".to_owned(),
            Op::Literal(index) => format!("literal{index}"),
            Op::FrameSender => "frame".to_owned(),
            Op::OwnContext | Op::NoContext => "-".to_owned(),
            Op::Unmade(_) => format!("unmade({})", self.names_of(&self[value].arguments)),
            _ => format!("v{}", value.0),
        }
    }

    fn names_of(&self, values: &[Value]) -> String {
        joined(values, " ", |&value| self.name_of(value))
    }

    /// A guard has a name only if it `is_cited` as a proof.
    fn describe(&self, value: Value, successors: &[Block], is_cited: bool) -> String {
        let node = &self[value];
        let has_name = is_cited || node.representation != Representation::Nothing;
        let name = if has_name { format!("v{} =", value.0) } else { String::new() };
        let parts = [name, node.op.to_string(), self.names_of(&node.arguments), names_of_blocks(successors)];
        let mut line = joined(parts.into_iter().filter(|part| !part.is_empty()), " ", |part| part);
        if node.op != Op::Phi && !node.proofs.is_empty() {
            let proofs = joined(&node.proofs, " ", |proof| match *proof {
                Proof::Given => "-".to_owned(),
                Proof::Guard(guard) => self.name_of(guard),
                Proof::Arrival(block) => names_of_blocks(&[block]),
            });
            _ = write!(line, "  given {proofs}");
        }
        if let Some(state) = node.state.map(|state| &self[state]) {
            let pcs = joined(&state.activations, "/", |activation| activation.pc.to_string());
            _ = write!(line, "  at {pcs} [{}]", self.names_of(&state.values));
            if !state.objects.is_empty() {
                _ = write!(
                    line,
                    " without {}",
                    joined(&state.objects, " ", |&(object, _)| self.name_of(object))
                );
            }
        }
        line
    }

    pub fn listing(&self, flow: &Flow) -> String {
        let cited: FxHashSet<&Proof> =
            self.placed(&flow.order).flat_map(|(_, it)| &self[it].proofs).collect();
        let mut text = String::new();
        for &block in &flow.order {
            let data = &self[block];
            _ = write!(text, "b{}:{}", block.0, if data.is_cold { " cold" } else { "" });
            if data.predecessors.len() > 1 {
                _ = write!(text, " from {}", names_of_blocks(&data.predecessors));
            }
            text.push('\n');
            for (_, value) in self.placed(&[block]) {
                let successors = if data.nodes.last() == Some(&value) { &data.successors[..] } else { &[] };
                _ = writeln!(
                    text,
                    "    {}",
                    self.describe(value, successors, cited.contains(&Proof::Guard(value)))
                );
            }
        }
        text
    }
}
