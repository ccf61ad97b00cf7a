//! The families of images that can be driven, and the do-it that puts the driver into one.
//!
//! `driver.st` and the files in `dialects/` are in chunk format. Methods under `'adding'` go into
//! their class if the image has it. Those under `'replacing'` go in only over one of the same
//! selector. The other chunks are statements that install `source` in `class`, and may use `node`.

use std::collections::HashSet;
use std::fmt::Write;

use simoun_benchmarks::Host;
use simoun_image::Heap;
use simoun_kernel::chunks;

use crate::images::class_names;

pub struct Dialect {
    /// It is for the images that have all these classes. The first is the compiler.
    pub classes: &'static [&'static str],
    /// Read in order, after the driver.
    files: &'static [&'static str],
    /// Whether the image evaluates a whole file in chunk format by itself.
    pub reads_chunks: bool,
    /// The kind of script that `bench` writes for it.
    pub host: Host,
}

const DRIVER: &str = include_str!("driver.st");
const SQUEAK: &str = include_str!("dialects/squeak.st");
const EXCEPTIONS: &str = include_str!("dialects/exceptions.st");

/// The first that fits an image is used.
const DIALECTS: &[Dialect] = &[
    Dialect {
        classes: &["Compiler", "Script", "ChunkReader"],
        files: &[include_str!("dialects/built-in.st")],
        reads_chunks: true,
        host: Host::BuiltIn,
    },
    Dialect {
        classes: &["Compiler", "CodePackage", "SyntaxErrorNotification"],
        files: &[include_str!("dialects/cuis.st")],
        reads_chunks: false,
        host: Host::Cuis,
    },
    Dialect {
        classes: &["OpalCompiler"],
        files: &[EXCEPTIONS, include_str!("dialects/pharo.st")],
        reads_chunks: false,
        host: Host::Pharo,
    },
    Dialect {
        classes: &["Compiler", "ClassCategoryReader", "ToolSet", "ProvideAnswerNotification"],
        files: &[SQUEAK, EXCEPTIONS, include_str!("dialects/later-squeak.st")],
        reads_chunks: false,
        host: Host::Squeak,
    },
    Dialect {
        classes: &["Compiler", "BlockContext", "ClassCategoryReader"],
        files: &[SQUEAK, include_str!("dialects/early-squeak.st")],
        reads_chunks: false,
        host: Host::Squeak,
    },
];

impl Dialect {
    pub fn of(heap: &Heap) -> Option<&'static Dialect> {
        let names: HashSet<String> = class_names(heap).collect();
        DIALECTS.iter().find(|dialect| dialect.classes.iter().all(|&name| names.contains(name)))
    }

    /// Installs every method, and then drives scripts for ever.
    pub fn do_it(&self) -> String {
        let (mut methods, mut install) = (String::new(), String::new());
        for file in [&DRIVER].into_iter().chain(self.files) {
            let mut texts = chunks(file).into_iter().map(|chunk| chunk.text.trim().to_owned());
            while let Some(text) = texts.next() {
                let Some((side, category)) = text.split_once(" methodsFor: ") else {
                    install += &text;
                    continue;
                };
                let (class, is_meta) = side.strip_suffix(" class").map_or((side, 0), |class| (class, 1));
                for source in texts.by_ref().take_while(|source| !source.is_empty()) {
                    let replaced = if category == "'replacing'" { selector_of(&source) } else { "0".into() };
                    _ = writeln!(methods, "({class} {is_meta} {replaced} '{}')", source.replace('\'', "''"));
                }
            }
        }
        format!(include_str!("install.st"), methods = methods, install = install)
    }
}

fn selector_of(method: &str) -> String {
    method.lines().next().unwrap_or_default().split_whitespace().step_by(2).collect()
}
