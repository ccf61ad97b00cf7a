//! Resolves names, inlines the control messages, and finds which temporaries closures capture.

use rustc_hash::FxHashMap;

use super::error::{Checked, complain};
use super::syntax::{Body, Constant, Expression, Kind, Method, Name};
use super::tree::{Node, Scope, Temporary, TemporaryId, Variable};
use super::{FreeVariable, MAX_ARGUMENTS, MAX_FRAME_SLOTS, Target};

pub struct Analysis {
    pub scope: Scope,
    pub error_variable: Option<TemporaryId>,
    pub temporaries: Vec<Temporary>,
    pub free_variables: Vec<FreeVariable>,
}

pub fn analyse(method: &Method, target: &Target) -> Checked<Analysis> {
    let mut analyser = Analyser {
        target,
        levels: Vec::new(),
        temporaries: Vec::new(),
        free_variables: Vec::new(),
        free_names: FxHashMap::default(),
        tested_for_nil: None,
    };
    let error_name = method.primitive.as_ref().and_then(|primitive| primitive.error_variable.as_ref());
    // The error code is read-only, like an argument of a scope around the method.
    analyser.levels.push(Level::default());
    let error_variable = error_name.map(|name| analyser.declare(name, true, 0)).transpose()?;
    let scope = analyser.scope(&method.body, Role::Branch)?.0;
    let Analyser { temporaries, free_variables, .. } = analyser;
    Ok(Analysis { scope, error_variable, temporaries, free_variables })
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Role {
    /// Runs at most once each time the scope around it does.
    #[default]
    Branch,
    Loop,
    Closure,
}

/// A scope that is being analysed.
#[derive(Default)]
struct Level<'a> {
    role: Role,
    names: FxHashMap<&'a str, TemporaryId>,
    captured: Vec<TemporaryId>,
}

struct Analyser<'a> {
    target: &'a Target,
    levels: Vec<Level<'a>>,
    temporaries: Vec<Temporary>,
    free_variables: Vec<FreeVariable>,
    /// Indices into `free_variables`.
    free_names: FxHashMap<&'a str, usize>,
    /// The position of the name that the latest send compares with nil.
    tested_for_nil: Option<usize>,
}

fn is_reserved(name: &str) -> bool {
    matches!(name, "self" | "super" | "thisContext") || Constant::named(name).is_some()
}

/// The body of a literal block that takes `arity` arguments.
fn block(expression: &Expression, arity: usize) -> Option<&Body> {
    match &expression.kind {
        Kind::Block(body) if body.arguments.len() == arity => Some(body),
        _ => None,
    }
}

/// Asking whether a name is nil is how a script finds out that it is undefined.
fn name_tested_for_nil(expression: &Expression) -> Option<usize> {
    let Kind::Send { receiver, selector, arguments } = &expression.kind else { return None };
    let Kind::Variable(name) = &receiver.kind else { return None };
    let is_test = match selector.as_str() {
        "isNil" | "notNil" | "ifNil:" | "ifNotNil:" | "ifNil:ifNotNil:" | "ifNotNil:ifNil:" => true,
        "==" | "~~" | "=" | "~=" => matches!(arguments[0].kind, Kind::Constant(Constant::Nil)),
        _ => false,
    };
    is_test.then_some(name.position)
}

/// `value ifNil: [#name selector: arguments]`
fn if_nil_tell(value: Node, name: &Name, selector: &str, arguments: Vec<Node>) -> Node {
    let receiver = Box::new(Node::Constant(Constant::symbol(&name.text)));
    let statements = vec![Node::Send {
        receiver,
        selector: selector.into(),
        arguments,
        is_super: false,
        position: name.position,
    }];
    let if_nil = Some(Box::new(Scope { statements, ..Scope::default() }));
    Node::IfNil { value: Box::new(value), if_nil, if_not_nil: None }
}

/// Whether a literal step counts upward.
fn direction(step: &Constant) -> Option<bool> {
    match step {
        Constant::Integer { negative, magnitude } if !magnitude.is_empty() => Some(!negative),
        Constant::Float(bits) if f64::from_bits(*bits) != 0.0 => Some(f64::from_bits(*bits) > 0.0),
        _ => None,
    }
}

/// A control message whose operands allow it to be inlined.
enum Control<'a> {
    If { expected: bool, first: &'a Body, second: Result<&'a Body, Constant> },
    IfNil { if_nil: Option<&'a Body>, if_not_nil: Option<&'a Body> },
    While { condition: Option<(&'a Body, bool)>, body: Option<&'a Body> },
    Count { limit: &'a Expression, step: Constant, is_upward: bool, body: &'a Body },
}

fn control<'a>(receiver: &'a Expression, selector: &str, arguments: &'a [Expression]) -> Option<Control<'a>> {
    let plain = |index: usize| block(&arguments[index], 0);
    let culling = |index: usize| plain(index).or(block(&arguments[index], 1));
    let branch = |expected, second| Some(Control::If { expected, first: plain(0)?, second });
    let nil_test = |if_nil, if_not_nil| Some(Control::IfNil { if_nil, if_not_nil });
    let repeat_while =
        |flag, body| Some(Control::While { condition: Some((block(receiver, 0)?, flag)), body });
    let count = |step: Constant| {
        let body = block(arguments.last()?, 1)?;
        Some(Control::Count { limit: &arguments[0], is_upward: direction(&step)?, step, body })
    };
    match selector {
        _ if receiver.is_super() => None,
        "ifTrue:" => branch(true, Err(Constant::Nil)),
        "ifFalse:" => branch(false, Err(Constant::Nil)),
        "ifTrue:ifFalse:" => branch(true, Ok(plain(1)?)),
        "ifFalse:ifTrue:" => branch(false, Ok(plain(1)?)),
        "and:" => branch(true, Err(Constant::Boolean(false))),
        "or:" => branch(false, Err(Constant::Boolean(true))),
        "ifNil:" => nil_test(Some(plain(0)?), None),
        "ifNotNil:" => nil_test(None, Some(culling(0)?)),
        "ifNil:ifNotNil:" => nil_test(Some(plain(0)?), Some(culling(1)?)),
        "ifNotNil:ifNil:" => nil_test(Some(plain(1)?), Some(culling(0)?)),
        "whileTrue:" => repeat_while(true, Some(plain(0)?)),
        "whileFalse:" => repeat_while(false, Some(plain(0)?)),
        "whileTrue" => repeat_while(true, None),
        "whileFalse" => repeat_while(false, None),
        "repeat" => Some(Control::While { condition: None, body: Some(block(receiver, 0)?) }),
        "to:do:" => count(Constant::integer(1)),
        "to:by:do:" => match &arguments[1].kind {
            Kind::Constant(step) => count(step.clone()),
            _ => None,
        },
        _ => None,
    }
}

impl<'a> Analyser<'a> {
    fn declare(&mut self, name: &'a Name, is_argument: bool, scope: TemporaryId) -> Checked<TemporaryId> {
        let id = self.temporaries.len();
        let taken = self.levels.last_mut().and_then(|level| level.names.insert(&name.text, id));
        if taken.is_some() || is_reserved(&name.text) {
            return complain(name.position, format!("the name {} is already in use", name.text));
        }
        self.temporaries.push(Temporary { scope, is_argument, ..Temporary::default() });
        Ok(id)
    }

    /// Also answers the outer temporaries that a closure captures.
    fn scope(&mut self, body: &'a Body, role: Role) -> Checked<(Scope, Vec<TemporaryId>)> {
        if let Some(excess) = body.arguments.get(MAX_ARGUMENTS) {
            return complain(excess.position, format!("at most {MAX_ARGUMENTS} arguments are allowed"));
        }
        if let Some(excess) = body.temporaries.get(MAX_FRAME_SLOTS) {
            return complain(excess.position, "too many temporaries");
        }
        self.levels.push(Level { role, ..Level::default() });
        let first = self.temporaries.len();
        let mut declare = |names: &'a [Name], are_arguments| -> Checked<Vec<_>> {
            names.iter().map(|name| self.declare(name, are_arguments, first)).collect()
        };
        let (arguments, temporaries) = (declare(&body.arguments, true)?, declare(&body.temporaries, false)?);
        let statements = self.nodes(&body.statements)?;
        let captured = self.levels.pop().unwrap_or_default().captured;
        Ok((Scope { arguments, temporaries, statements }, captured))
    }

    fn inlined(&mut self, body: &'a Body, role: Role) -> Checked<Box<Scope>> {
        Ok(Box::new(self.scope(body, role)?.0))
    }

    fn nodes(&mut self, expressions: &'a [Expression]) -> Checked<Vec<Node>> {
        expressions.iter().map(|expression| self.node(expression)).collect()
    }

    fn boxed(&mut self, expression: &'a Expression) -> Checked<Box<Node>> {
        self.node(expression).map(Box::new)
    }

    fn node(&mut self, expression: &'a Expression) -> Checked<Node> {
        let position = expression.position;
        self.tested_for_nil = name_tested_for_nil(expression).or(self.tested_for_nil);
        Ok(match &expression.kind {
            Kind::Constant(constant) => Node::Constant(constant.clone()),
            Kind::Variable(name) => match name.text.as_str() {
                "self" | "super" => Node::Receiver,
                "thisContext" => Node::ThisContext,
                _ => {
                    match (Node::Read(self.variable(name, false)?), self.target.undefined.get(&name.position))
                    {
                        (read, Some(place)) if self.tested_for_nil != Some(name.position) => if_nil_tell(
                            read,
                            name,
                            "readAt:",
                            vec![Node::Constant(Constant::String(place.clone().into()))],
                        ),
                        (read, _) => read,
                    }
                }
            },
            Kind::Assignment(name, value) => {
                let value = self.boxed(value)?;
                let assignment = Node::Assign(self.variable(name, true)?, value);
                if self.target.undefined.contains_key(&name.position) {
                    if_nil_tell(assignment, name, "wasAssignedNil", Vec::new())
                } else {
                    assignment
                }
            }
            Kind::Send { receiver, selector, arguments } => match control(receiver, selector, arguments) {
                Some(control) => self.control(receiver, control)?,
                None if arguments.len() > MAX_ARGUMENTS => {
                    return complain(position, format!("at most {MAX_ARGUMENTS} arguments are allowed"));
                }
                None => Node::Send {
                    position,
                    is_super: receiver.is_super(),
                    receiver: self.boxed(receiver)?,
                    selector: selector.clone(),
                    arguments: self.nodes(arguments)?,
                },
            },
            Kind::Cascade { receiver, parts } => {
                Node::Cascade { receiver: self.boxed(receiver)?, parts: self.nodes(parts)? }
            }
            Kind::Cascaded { .. } => Node::Cascaded,
            Kind::Brace(elements) => Node::Brace(self.nodes(elements)?),
            Kind::Block(body) => {
                let (scope, captured) = self.scope(body, Role::Closure)?;
                Node::Closure { scope: Box::new(scope), captured, position }
            }
            Kind::Return(value) => Node::Return(self.boxed(value)?),
        })
    }

    fn control(&mut self, receiver: &'a Expression, control: Control<'a>) -> Checked<Node> {
        Ok(match control {
            Control::If { expected, first, second } => {
                let condition = self.boxed(receiver)?;
                let first = *self.inlined(first, Role::Branch)?;
                let second = match second {
                    Ok(body) => *self.inlined(body, Role::Branch)?,
                    Err(constant) => Scope::answering(constant),
                };
                Node::If { condition, expected, branches: Box::new([first, second]) }
            }
            Control::IfNil { if_nil, if_not_nil } => Node::IfNil {
                value: self.boxed(receiver)?,
                if_nil: if_nil.map(|body| self.inlined(body, Role::Branch)).transpose()?,
                if_not_nil: if_not_nil.map(|body| self.inlined(body, Role::Branch)).transpose()?,
            },
            Control::While { condition, body } => Node::While {
                condition: match condition {
                    Some((test, flag)) => Some((self.inlined(test, Role::Loop)?, flag)),
                    None => None,
                },
                body: body.map(|body| self.inlined(body, Role::Loop)).transpose()?.unwrap_or_default(),
            },
            Control::Count { limit, step, is_upward, body } => Node::Count {
                start: self.boxed(receiver)?,
                limit: self.boxed(limit)?,
                step,
                is_upward,
                body: self.inlined(body, Role::Loop)?,
            },
        })
    }

    fn variable(&mut self, name: &'a Name, is_assigned: bool) -> Checked<Variable> {
        let text = name.text.as_str();
        let mut levels = self.levels.iter().enumerate().rev();
        let declared = levels.find_map(|(depth, level)| Some((depth, *level.names.get(text)?)));
        let is_argument = declared.is_some_and(|(_, id)| self.temporaries[id].is_argument);
        if is_assigned && (is_argument || is_reserved(text)) {
            return complain(name.position, format!("cannot assign to {text}"));
        }
        if let Some((depth, id)) = declared {
            self.note_use(id, depth, is_assigned);
            return Ok(Variable::Temporary(id));
        }
        if let Some(index) = self.target.instance_variables.iter().rposition(|each| each == text) {
            return Ok(Variable::Instance(index));
        }
        let index = *self.free_names.entry(text).or_insert_with(|| {
            self.free_variables.push(FreeVariable {
                name: text.into(),
                uses: Vec::new(),
                is_assigned_first: is_assigned,
            });
            self.free_variables.len() - 1
        });
        self.free_variables[index].uses.push(name.position);
        Ok(Variable::Free(text.into()))
    }

    fn note_use(&mut self, id: TemporaryId, declared_depth: usize, is_assigned: bool) {
        let temporary = &mut self.temporaries[id];
        let inner = &mut self.levels[declared_depth + 1..];
        temporary.is_assigned_first.get_or_insert(is_assigned && inner.is_empty());
        for level in inner.iter_mut().filter(|level| level.role == Role::Closure) {
            temporary.is_captured = true;
            if !level.captured.contains(&id) {
                level.captured.push(id);
            }
        }
        // In a loop, an assignment also comes after the captures that are written below it.
        let is_in_loop = inner.iter().any(|level| level.role == Role::Loop);
        temporary.may_change_late |= is_assigned && (temporary.is_captured || is_in_loop);
    }
}
