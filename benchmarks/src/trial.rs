//! What one process reports: the lines that `Benchmark>>reportAfter:for:` marks with `@@`.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use simoun_host::measuring::Cost;

/// Fractions of the run time by where it went, as in `time_share` of `--stats`.
pub type TimeShare = BTreeMap<String, f64>;

/// One workload timed in one fresh process.
#[derive(Debug, PartialEq)]
pub struct Trial {
    pub answer: String,
    /// For a command, the whole process.
    pub first_ms: f64,
    /// Empty only for a command.
    pub warm_ms: Vec<f64>,
    /// Only for a command.
    pub peak_mb: Option<f64>,
    pub time_share: TimeShare,
}

impl Trial {
    /// Reads a process's output. Answers `None` if the image lacks what the workload needs. For a
    /// command, what its `whole` process has cost is all that is measured.
    pub fn parse(output: &str, whole: Option<Cost>) -> Result<Option<Trial>> {
        let peak_mb = whole.as_ref().map(|cost| cost.peak_bytes as f64 / f64::from(1 << 20));
        let (mut answer, mut warm_ms) = (None, Vec::new());
        let mut first_ms = whole.map(|cost| cost.time.as_secs_f64() * 1000.0);
        for (_, line) in output.split(['\n', '\r']).filter_map(|line| line.split_once("@@")) {
            match line.split_once(' ').unwrap_or((line, "")) {
                ("unavailable", _) => return Ok(None),
                ("failed", reason) => bail!("{reason}"),
                ("answer", text) => answer = Some(text.to_owned()),
                ("first", time) => first_ms = Some(milliseconds(time)?),
                ("warm", time) => warm_ms.push(milliseconds(time)?),
                _ => {}
            }
        }
        match (answer, first_ms) {
            (Some(answer), Some(first_ms)) if !warm_ms.is_empty() || peak_mb.is_some() => {
                Ok(Some(Trial { answer, first_ms, warm_ms, peak_mb, time_share: TimeShare::new() }))
            }
            _ => bail!("ended without a report"),
        }
    }
}

/// A run below the clock's resolution counts as one tick, so that ratios stay finite.
fn milliseconds(microseconds: &str) -> Result<f64> {
    let ticks: u64 = microseconds.parse().with_context(|| format!("reported the time '{microseconds}'"))?;
    Ok(ticks.max(1) as f64 / 1000.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_a_report_among_other_output_with_any_line_ending() {
        for ending in ["\n", "\r", "\r\n"] {
            let lines = ["starting", "noise@@answer #(1 2)", "@@first 2500", "@@warm 0", "@@warm 1500"];
            let trial = Trial::parse(&lines.join(ending), None).unwrap().unwrap();
            assert_eq!(trial.answer, "#(1 2)");
            assert_eq!((trial.first_ms, trial.warm_ms), (2.5, vec![0.001, 1.5]));
        }
    }

    #[test]
    fn an_incomplete_or_garbled_report_is_an_error() {
        for output in ["", "@@answer 1\n@@first 5", "@@answer 1\n@@first -5\n@@warm 5"] {
            assert!(Trial::parse(output, None).is_err(), "{output:?}");
        }
    }
}
