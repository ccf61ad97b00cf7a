//! The graph as text. Nothing in it depends on an address, so tests can keep snapshots.

use std::fmt::Write;

use simoun_image::shared::{FALSE_OFFSET, TRUE_OFFSET};

use super::{Flow, Graph, Op, Value};

impl Graph {
    pub fn name_of(&self, value: Value) -> String {
        match self[value].op {
            Op::Word(word) => word.to_string(),
            Op::Double(bits) => format!("{:?}", f64::from_bits(bits)),
            Op::Special(FALSE_OFFSET) => "false".to_owned(),
            Op::Special(TRUE_OFFSET) => "true".to_owned(),
            Op::Special(_) => "nil".to_owned(),
            Op::Literal(index) => format!("literal{index}"),
            Op::FrameSender => "frame".to_owned(),
            Op::OwnContext | Op::NoContext => "-".to_owned(),
            _ => format!("v{}", value.0),
        }
    }

    fn names_of(&self, values: &[Value]) -> String {
        values.iter().map(|&value| self.name_of(value)).collect::<Vec<_>>().join(" ")
    }

    fn describe(&self, value: Value) -> String {
        let node = &self[value];
        let op = match node.op {
            Op::Binary(binary) => format!("{binary:?}"),
            Op::Guard { test, expected, reason } => {
                format!("Guard {}{test:?} else {reason:?}:", if expected { "" } else { "not " })
            }
            Op::Allocate(shape) | Op::FrameContext(shape) => {
                format!(
                    "{} of class {}",
                    if node.op == Op::Allocate(shape) { "Allocate" } else { "FrameContext" },
                    shape.class.0
                )
            }
            // These name places in the side area, which differ from run to run.
            Op::Heat(_)
            | Op::Count(_)
            | Op::Mark(_)
            | Op::MarkTag(_)
            | Op::Send(_)
            | Op::Call(_)
            | Op::TailPrimitive(_) => {
                format!("{:?}", node.op).split('(').next().unwrap_or_default().to_owned()
            }
            other => format!("{other:?}"),
        };
        let result = if node.representation == super::Representation::Nothing {
            String::new()
        } else {
            format!("v{} = ", value.0)
        };
        let mut line = format!("{result}{op} {}", self.names_of(&node.arguments)).trim_end().to_owned();
        if let Some(state) = node.state.map(|state| &self[state]) {
            let pcs: Vec<_> = state.activations.iter().map(|activation| activation.pc.to_string()).collect();
            _ = write!(line, "  at {}", pcs.join("/"));
            if !state.objects.is_empty() {
                _ = write!(
                    line,
                    " without {}",
                    self.names_of(&state.objects.iter().map(|&(object, _)| object).collect::<Vec<_>>())
                );
            }
        }
        line
    }

    pub fn listing(&self, flow: &Flow) -> String {
        let mut text = String::new();
        for &block in &flow.order {
            let data = &self[block];
            _ = writeln!(text, "b{}:{}", block.0, if data.is_cold { " cold" } else { "" });
            for &value in data.phis.iter().chain(&data.nodes) {
                _ = write!(text, "    {}", self.describe(value));
                if data.nodes.last() == Some(&value) {
                    data.successors.iter().for_each(|successor| _ = write!(text, " b{}", successor.0));
                }
                text.push('\n');
            }
        }
        text
    }
}
