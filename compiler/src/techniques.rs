//! The optimiser's techniques that can be turned off one by one, to bisect to a faulty one.

use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Technique {
    Aliases,
    Blocks,
    Bytes,
    Chains,
    Hoisting,
    Megamorphic,
    PartialEscape,
    Prediction,
    Ranges,
    Selects,
    Splitting,
}

const NAMES: &[(Technique, &str)] = &[
    (Technique::Aliases, "aliases"),
    (Technique::Blocks, "blocks"),
    (Technique::Bytes, "bytes"),
    (Technique::Chains, "chains"),
    (Technique::Hoisting, "hoisting"),
    (Technique::Megamorphic, "megamorphic"),
    (Technique::PartialEscape, "partial-escape"),
    (Technique::Prediction, "prediction"),
    (Technique::Ranges, "ranges"),
    (Technique::Selects, "selects"),
    (Technique::Splitting, "splitting"),
];

impl Technique {
    pub fn name(self) -> &'static str {
        NAMES.iter().find(|&&(each, _)| each == self).expect("each has a name").1
    }
}

impl FromStr for Technique {
    type Err = String;

    fn from_str(wanted: &str) -> Result<Technique, String> {
        let names = || NAMES.iter().map(|&(_, name)| name).collect::<Vec<_>>().join(", ");
        let found = NAMES.iter().find(|&&(_, name)| name == wanted);
        found.map(|&(technique, _)| technique).ok_or_else(|| format!("the techniques are {}", names()))
    }
}
