//! A user's own workload, from a file.

use std::path::Path;

use anyhow::{Context, Result};
use simoun_kernel::{chunks, code_of, is_chunked, plain_script};

use crate::catalog::Workload;

const WRAPPER: &str = include_str!("../workloads/statements.template");

pub fn is_file_name(name: &str) -> bool {
    name.ends_with(".st")
}

/// The file defines a subclass of `Benchmark`, or else ends with the statements that are to be timed.
/// The workload lasts as long as the process, as those of the catalog do.
pub fn read(path: &str) -> Result<&'static Workload> {
    let text = plain_script(&std::fs::read_to_string(path).with_context(|| format!("cannot read {path}"))?);
    let mut pieces = if is_chunked(&text) {
        chunks(&text).into_iter().map(|chunk| chunk.text).collect()
    } else {
        vec![text]
    };
    pieces.pop_if(|last| last.trim().is_empty() && last.contains('\n'));
    let (class, statements) = match last_benchmark(&pieces) {
        Some(class) => (class, None),
        None => {
            let last = pieces.pop().filter(|last| !code_of(last).0.trim().is_empty());
            let last = last.with_context(|| {
                format!("{path} has no subclass of Benchmark, and ends with no statements")
            })?;
            ("StatementsBenchmark".into(), Some(last))
        }
    };
    let escape = |piece: &str| piece.replace('!', "!!");
    let mut source: String = pieces.iter().map(|piece| escape(piece) + "!").collect();
    source.extend(statements.map(|statements| WRAPPER.replace("{statements}", &escape(&statements))));
    let name = Path::new(path).file_name().unwrap_or_default().to_string_lossy().into_owned();
    Ok(Box::leak(Box::new(Workload {
        name: name.leak(),
        class: class.leak(),
        path: "own/",
        source: (source + "\n").leak(),
        slow: false,
        interpreted: &[],
    })))
}

/// The last class that descends from `Benchmark`.
fn last_benchmark(chunks: &[String]) -> Option<String> {
    let mut classes = vec!["Benchmark".to_owned()];
    for chunk in chunks {
        if let [parent, "subclass:", name] =
            code_of(chunk).0.split_whitespace().take(3).collect::<Vec<_>>()[..]
            && classes.iter().any(|class| class == parent)
        {
            classes.push(name.trim_start_matches('#').into());
        }
    }
    classes.split_off(1).pop()
}
