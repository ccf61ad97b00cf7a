//! Grows a program from the `.grammar` files and a seed, as a tree that can be pruned.
//!
//! A rule starts with a line `NAME [nests] [= SIMPLEST]`, and each indented line after it is an
//! alternative, with an optional weight such as `3× `. The deeper a rule that `nests` is used, the
//! likelier its first alternative is. Shrinking may put `SIMPLEST` in a rule's place.
//!
//! `¶` is a new line. Backticks hold the name of a rule, or one of these:
//!
//! - `P`: the program's class
//! - `between LOW HIGH`: an integer
//! - `%k`: a variable, which its first mention declares until the end of the enclosing block
//! - `local`: any such variable
//! - `rank N`, `lower`: say that this is the method of rank N, and name one of a lower rank
//! - `kind NAME`, `~Rule`: choose a kind of value, and use the rule `NAMERule`

use std::collections::HashMap;
use std::fmt;
use std::sync::LazyLock;

use fastrand::Rng;

/// Rules that nest are never deeper than this.
const DEEPEST: u32 = 6;

struct Rule {
    nests: bool,
    simplest: Option<&'static str>,
    /// Each is here as often as its weight says.
    alternatives: Vec<&'static str>,
}

static RULES: LazyLock<HashMap<&str, Rule>> = LazyLock::new(|| {
    let mut rules: Vec<(&str, Rule)> = Vec::new();
    let text = concat!(include_str!("programs.grammar"), include_str!("trials.grammar"));
    for line in text.lines().filter(|line| !line.is_empty()) {
        if let Some(line) = line.strip_prefix('\t') {
            let (weight, text) = line.split_once("× ").unwrap_or(("1", line));
            rules.last_mut().unwrap().1.alternatives.extend(vec![text; weight.parse().unwrap()]);
        } else if !line.starts_with('#') {
            let (head, simplest) = line.split_once(" = ").map_or((line, None), |(a, b)| (a, Some(b)));
            let rule = Rule { nests: head.ends_with(" nests"), simplest, alternatives: Vec::new() };
            rules.push((head.trim_end_matches(" nests"), rule));
        }
    }
    rules.into_iter().collect()
});

#[derive(Clone)]
pub enum Tree {
    Text(String),
    Rule(&'static str, Vec<Tree>),
}

impl Tree {
    /// A script in chunk format that defines and plays the class `P<seed>`.
    pub fn program(seed: u64) -> Tree {
        Grower { seed, random: Rng::with_seed(seed), locals: Vec::new(), rank: 0, kind: "" }
            .grow("program", 0)
    }

    /// What could stand in this tree's place: its rule's simplest text, or a use of the rule within it.
    pub fn replacements(&self) -> Vec<Tree> {
        let Tree::Rule(name, parts) = self else { return Vec::new() };
        let simplest = RULES[name].simplest.filter(|&text| text != self.to_string());
        let inner = parts.iter().filter(|part| matches!(part, Tree::Rule(inner, _) if inner == name));
        simplest.map(|text| Tree::Text(text.into())).into_iter().chain(inner.cloned()).collect()
    }

    /// The subtree that these indices lead to.
    pub fn at(&mut self, path: &[usize]) -> Option<&mut Tree> {
        match (self, path) {
            (tree, []) => Some(tree),
            (Tree::Rule(_, parts), [first, rest @ ..]) => parts.get_mut(*first)?.at(rest),
            (Tree::Text(_), _) => None,
        }
    }
}

impl fmt::Display for Tree {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Tree::Text(text) => formatter.write_str(text),
            Tree::Rule(_, parts) => parts.iter().try_for_each(|part| part.fmt(formatter)),
        }
    }
}

struct Grower {
    seed: u64,
    random: Rng,
    /// The variables of each block that is open.
    locals: Vec<Vec<String>>,
    rank: u32,
    kind: &'static str,
}

impl Grower {
    fn grow(&mut self, name: &str, depth: u32) -> Tree {
        let (name, rule) =
            RULES.get_key_value(name).unwrap_or_else(|| panic!("the grammar has no rule for {name}"));
        // Methods of low rank run most often, so they are kept small.
        let ends = rule.nests && self.random.u32(..DEEPEST) < depth + 3u32.saturating_sub(self.rank);
        let choice = if ends { 0 } else { self.random.usize(..rule.alternatives.len()) };
        let (depth, level) = (depth + u32::from(rule.nests), self.locals.len());
        let pieces = rule.alternatives[choice].split('`').enumerate();
        let parts = pieces.map(|(index, piece)| match index % 2 {
            0 => self.text(piece),
            _ => self.fill(piece, depth, level),
        });
        Tree::Rule(name, parts.collect())
    }

    fn text(&mut self, text: &str) -> Tree {
        for character in text.chars() {
            match character {
                '[' => self.locals.push(Vec::new()),
                ']' => _ = self.locals.pop(),
                _ => {}
            }
        }
        Tree::Text(text.replace('¶', "\n"))
    }

    /// `level` blocks were open at the start of the alternative, which tells its variables from others.
    fn fill(&mut self, hole: &'static str, depth: u32, level: usize) -> Tree {
        Tree::Text(match hole.split(' ').collect::<Vec<_>>()[..] {
            ["P"] => format!("P{}", self.seed),
            ["between", low, high] => {
                self.random.i64(low.parse::<i64>().unwrap()..=high.parse().unwrap()).to_string()
            }
            ["local"] => self.random.choice(self.locals.concat()).unwrap_or("x".into()),
            ["lower"] => format!("m{}:", self.random.u32(self.rank.min(2) - 1..self.rank)),
            ["rank", rank] => {
                self.rank = rank.parse().unwrap();
                String::new()
            }
            ["kind", kind] => {
                self.kind = kind;
                String::new()
            }
            [name] if name.starts_with('~') => return self.grow(&name.replace('~', self.kind), depth),
            [name] if name.starts_with('%') => {
                let name = format!("{}{level}", &name[1..]);
                self.locals.last_mut().unwrap().push(name.clone());
                name
            }
            _ => return self.grow(hole, depth),
        })
    }
}
