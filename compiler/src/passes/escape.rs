//! Escape analysis: removes the objects that only this code ever sees, such as closures, their
//! contexts and vectors of temporaries, and points. Their fields become SSA values, and each state
//! that mentions one records how to make it after all.
//!
//! An object that meets a phi escapes. One that is stored in another waits for a later round, when
//! that other may be gone.

use rustc_hash::FxHashMap;

use super::phis;
use crate::ir::*;

/// The removed objects' fields that are ever stored into, numbered.
type Variables = FxHashMap<(Value, usize), usize>;

pub fn run(graph: &mut Graph) -> bool {
    let flow = Flow::of(graph);
    let is_removed = find_removable(graph, &flow);
    if !is_removed.0.contains(&true) {
        return false;
    }
    let mut variables = Variables::default();
    for &value in flow.order.iter().flat_map(|&block| &graph[block].nodes) {
        if let (Op::Store(..), Some(field)) =
            (graph[value].op, accessed_field(graph, value).filter(|&(object, _)| is_removed[object]))
        {
            let next = variables.len();
            variables.entry(field).or_insert(next);
        }
    }
    Replacer { graph, is_removed: &is_removed, variables: &variables, fields: Vec::new() }.run(&flow);
    for value in (0..is_removed.0.len() as u32).map(Value).filter(|&value| is_removed[value]) {
        let Op::Allocate(shape) = graph[value].op else { unreachable!("only allocations are removed") };
        (graph[value].op, graph[value].arguments) = (Op::Virtual(shape), Arguments::new());
    }
    phis::prune(graph, &flow);
    true
}

/// The object and the slot, if this is a plain access to one of the slots that an allocation fills.
pub fn accessed_field(graph: &Graph, value: Value) -> Option<(Value, usize)> {
    let (Op::Load(Width::Oop, _) | Op::Store(Width::Oop, _) | Op::Barrier { .. }) = graph[value].op else {
        return None;
    };
    let (object, offset) = (graph[value].arguments[0], graph.word_of(graph[value].arguments[1])?);
    let index =
        usize::try_from(offset / 8 - 1).ok().filter(|&index| index < graph[object].arguments.len())?;
    matches!(graph[object].op, Op::Allocate(_)).then_some((object, index))
}

/// A guard that an object passes for as long as only this code sees it. A closure that this code
/// writes to is not removed.
pub fn holds_of_removed(op: Op) -> bool {
    matches!(
        op,
        Op::Guard { test: Test::IsGuarded, expected: false, .. }
            | Op::Guard { test: Test::IsIntact, expected: true, .. }
    )
}

fn find_removable(graph: &Graph, flow: &Flow) -> Table<bool> {
    let (mut is_removed, mut escaping) = (graph.per_value(false), Vec::new());
    for (_, value) in graph.placed(&flow.order) {
        let node = &graph[value];
        match (node.op, accessed_field(graph, value)) {
            (Op::Allocate(_), _) => is_removed[value] = true,
            // What the load answers is used in ways that are not seen here.
            (Op::Load(..), Some((object, index))) => escaping.push(graph[object].arguments[index]),
            // The slot becomes a variable, so its first value may meet a phi as the stored one may.
            (_, Some((object, index))) if !graph[object].known.is_closure() => {
                escaping.extend([graph[object].arguments[index], node.arguments[2]])
            }
            (op, _) if holds_of_removed(op) => {}
            _ => escaping.extend(&node.arguments),
        }
    }
    while let Some(object) = escaping.pop() {
        if std::mem::replace(&mut is_removed[object], false) {
            escaping.extend(&graph[object].arguments);
        }
    }
    is_removed
}

struct Replacer<'pass> {
    graph: &'pass mut Graph,
    is_removed: &'pass Table<bool>,
    variables: &'pass Variables,
    /// Each variable's value here; `None` where its object has not been made.
    fields: Vec<Option<Value>>,
}

impl Replacer<'_> {
    fn is_removed(&self, value: Value) -> bool {
        self.is_removed.0.get(value.0 as usize) == Some(&true)
    }

    fn run(mut self, flow: &Flow) {
        let mut after: Table<Vec<Option<Value>>> = self.graph.per_block(Vec::new());
        let mut loop_phis = Vec::new();
        for &block in &flow.order {
            let from = self.graph[block].predecessors.clone();
            self.fields = (0..self.variables.len())
                .map(|variable| {
                    let inputs = from
                        .iter()
                        .filter(|&&each| !flow.is_backward(each, block))
                        .map(|&each| after[each][variable]);
                    let inputs: Arguments = inputs.collect::<Option<_>>()?;
                    let first = *inputs.first()?;
                    if inputs.len() == from.len() && inputs.iter().all(|&input| input == first) {
                        return Some(first);
                    }
                    let phi = self.graph.phi(block, &inputs, Representation::Oop);
                    loop_phis.extend((inputs.len() < from.len()).then(|| (phi, variable, from[1])));
                    Some(phi)
                })
                .collect();
            let mut nodes = std::mem::take(&mut self.graph[block].nodes);
            nodes.retain(|&mut value| self.visit(value));
            self.graph[block].nodes = nodes;
            after[block] = std::mem::take(&mut self.fields);
        }
        for (phi, variable, latch) in loop_phis {
            self.graph[phi]
                .arguments
                .push(after[latch][variable].expect("an object made before a loop is there at its end"));
        }
    }

    fn field(&self, object: Value, index: usize) -> Value {
        let stored = self.variables.get(&(object, index)).and_then(|&variable| self.fields[variable]);
        self.graph.resolve(stored.unwrap_or(self.graph[object].arguments[index]))
    }

    /// Answers whether the node stays.
    fn visit(&mut self, value: Value) -> bool {
        let op = self.graph[value].op;
        if self.is_removed(value) {
            for index in 0..self.graph[value].arguments.len() {
                if let Some(&variable) = self.variables.get(&(value, index)) {
                    self.fields[variable] = Some(self.graph[value].arguments[index]);
                }
            }
            return false;
        }
        if let Some(field @ (object, index)) =
            accessed_field(self.graph, value).filter(|&(object, _)| self.is_removed(object))
        {
            match op {
                Op::Load(..) => self.graph.replace(value, self.field(object, index)),
                Op::Store(..) => self.fields[self.variables[&field]] = Some(self.graph[value].arguments[2]),
                _ => {}
            }
            return false;
        }
        if holds_of_removed(op) && self.is_removed(self.graph[value].arguments[0]) {
            self.graph.discharge(Proof::Guard(value), Proofs::new());
            self.graph.remove(value);
            return false;
        }
        if let Some(state) = self.graph[value]
            .state
            .filter(|&state| self.graph[state].values.iter().any(|&each| self.is_removed(each)))
        {
            let state = self.with_objects(self.graph[state].clone());
            self.graph[value].state = Some(self.graph.state(state));
        }
        true
    }

    /// Adds the fields of each removed object that the state reaches, as they are here.
    fn with_objects(&mut self, mut state: State) -> State {
        let mut next = 0;
        while let Some(&object) = state.values.get(next) {
            next += 1;
            if self.is_removed(object) && state.objects.iter().all(|&(listed, _)| listed != object) {
                let count = self.graph[object].arguments.len();
                state.objects.push((object, count as u32));
                for index in 0..count {
                    let field = self.field(object, index);
                    let is_own_context = matches!(self.graph[field].op, Op::FrameContext(_));
                    state.values.push(if is_own_context {
                        self.graph.constant(Op::OwnContext)
                    } else {
                        field
                    });
                }
            }
        }
        state
    }
}
