//! Reads what `--print-code` prints.

use std::fmt;

use crate::script;
use crate::support::simoun;

pub struct Listing {
    /// The method's name and tier.
    pub title: String,
    pub ir: String,
    /// Each has its offset.
    pub instructions: Vec<(usize, String)>,
}

impl Listing {
    fn parse(text: &str) -> Listing {
        let (title, body) = text.split_once('\n').unwrap();
        let mut listing = Listing { title: title.into(), ir: String::new(), instructions: Vec::new() };
        for line in body.lines() {
            let instruction = line.trim_start().split_once("  ");
            match instruction.map(|(offset, text)| (usize::from_str_radix(offset, 16), text)) {
                Some((Ok(offset), text)) => listing.instructions.push((offset, text.into())),
                _ => listing.ir += &format!("{line}\n"),
            }
        }
        listing
    }

    /// Every compilation of these methods while `statements` run.
    pub fn all(names: &[&str], methods: &[&str], statements: &str) -> Vec<Listing> {
        let script = script(methods, statements);
        // An optimised do-it would inline the methods before they had code of their own.
        let mut arguments = vec!["eval", "--jit=eager", "--interpret=UndefinedObject>>DoIt", &script];
        arguments.extend(names.iter().flat_map(|name| ["--print-code", name]));
        let outcome = simoun(&arguments);
        outcome.exits(0).stderr.split_terminator("\n\n").map(Listing::parse).collect()
    }

    /// The last code of a tier for the method of `Sample` that `message` calls again and again.
    pub fn of(tier: &str, method: &str, message: &str) -> Listing {
        let keywords: String = method.split(' ').step_by(2).take_while(|word| word.ends_with(':')).collect();
        let name = format!("Sample>>{}", if keywords.is_empty() { message } else { &keywords });
        let statements = format!("1 to: 200 do: [:each | Sample new {message}]");
        let title = format!("{name} ({tier})");
        let found = Listing::all(&[&name], &[method], &statements).into_iter().rfind(|it| it.title == title);
        found.unwrap_or_else(|| panic!("{title} was never compiled"))
    }

    /// Some instructions in a row have these shapes.
    #[track_caller]
    pub fn has(&self, shapes: &[&str]) -> &Self {
        let fits = |run: &[(usize, String)]| run.iter().zip(shapes).all(|((_, text), &it)| shape(text) == it);
        let all: Vec<_> = self.instructions.iter().map(|(_, text)| shape(text)).collect();
        assert!(self.instructions.windows(shapes.len()).any(fits), "no {shapes:?} in {self}\n{all:#?}");
        self
    }

    /// The IR mentions none of these.
    #[track_caller]
    pub fn lacks(&self, operations: &[&str]) -> &Self {
        let found = operations.iter().find(|&operation| self.ir.contains(operation));
        assert!(found.is_none(), "{found:?} in {self}");
        self
    }

    /// The IR of the blocks from the target of the first backward jump to that jump.
    #[track_caller]
    pub fn first_loop(&self) -> Listing {
        let lines: Vec<_> = self.ir.lines().collect();
        let span = lines.iter().enumerate().find_map(|(end, line)| {
            let label = format!("{}:", line.trim().strip_prefix("Jump ")?);
            Some(lines[..end].iter().position(|line| line.starts_with(&label))?..=end)
        });
        let ir = lines[span.unwrap_or_else(|| panic!("no loop in {self}"))].join("\n");
        Listing { title: format!("the loop of {}", self.title), ir, instructions: Vec::new() }
    }

    /// Each direct jump's offset, and the instruction that it lands on.
    pub fn landings(&self) -> impl Iterator<Item = (usize, &str)> {
        self.instructions.iter().filter_map(|(offset, text)| {
            let to = target(text)?;
            let index = self.instructions.binary_search_by_key(&to, |&(at, _)| at).unwrap();
            Some((*offset, &*self.instructions[index].1))
        })
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}\n{}", self.title, self.ir)?;
        self.instructions.iter().try_for_each(|(offset, text)| writeln!(formatter, "{offset:5x}  {text}"))
    }
}

/// Where a direct jump goes.
pub fn target(instruction: &str) -> Option<usize> {
    let (_, operand) = instruction.split_once(' ').filter(|_| instruction.starts_with('j'))?;
    usize::from_str_radix(operand.trim_end_matches('h'), 16).ok()
}

/// An instruction without what allocation and layout decide: a general register is `R`, a float
/// register `X`, a place in the code's literals `[literal]`, and a conditional jump `jcc`.
fn shape(instruction: &str) -> String {
    if target(instruction).is_some() {
        return if instruction.starts_with("jmp") { "jmp" } else { "jcc" }.into();
    }
    if let Some((before, after)) = instruction.split_once("[rip") {
        return format!("{}[literal]{}", shape(before), shape(after.split_once(']').unwrap().1));
    }
    let is_general = |word: &str| {
        let name = word.trim_start_matches(['r', 'e']);
        let is_numbered = name.trim_end_matches('d').parse::<u8>().is_ok();
        name != word && (is_numbered || ["ax", "bx", "cx", "dx", "si", "di"].contains(&name))
    };
    let is_separator = |character: char| !character.is_ascii_alphanumeric();
    let pieces = instruction.split_inclusive(is_separator).map(|piece| {
        match piece.split_at(piece.trim_end_matches(is_separator).len()) {
            (word, rest) if word.starts_with("xmm") => format!("X{rest}"),
            (word, rest) if is_general(word) => format!("R{rest}"),
            _ => piece.into(),
        }
    });
    pieces.collect()
}
