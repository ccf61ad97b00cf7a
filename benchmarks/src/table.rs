//! The report and the catalog as tables for a terminal.

use std::fmt;

use comfy_table::{CellAlignment, Table, presets};

use crate::catalog::Workload;
use crate::report::{Measurement, Report, Speedups, Status};
use crate::statistics::Time;

pub fn catalog(workloads: &[Workload]) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING);
    for workload in workloads {
        table.add_row([workload.name, workload.group(), if workload.slow { "only when named" } else { "" }]);
    }
    table.trim_fmt()
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&results(self))
    }
}

fn results(report: &Report) -> String {
    let (simoun, others) = (&report.machines[0], &report.machines[1..]);
    let mut table = Table::new();
    table.load_preset(presets::NOTHING);
    let titles = ["", "first run, ms", "warm, ms", "compiled"].map(String::from);
    table.set_header(titles.into_iter().chain(others.iter().map(|other| format!("vs {other}"))));

    let mut not_available = Vec::new();
    let mut failures = Vec::new();
    for group in report.workloads.chunk_by(|a, b| a.group == b.group) {
        if group.iter().any(|workload| workload.status != Status::NotAvailable) {
            table.add_row([group[0].group]);
        }
        for workload in group {
            let label = format!("  {}", workload.name);
            if let Some(measurement) = &workload.measurement {
                let cells = own_cells(label, measurement, simoun).into_iter();
                table.add_row(cells.chain(speedup_cells(&measurement.speedups, others)));
            } else if let Status::Failed { reason } = &workload.status {
                table.add_row([label, "FAILED".into()]);
                failures.push(format!("{} failed {reason}", workload.name));
            } else {
                not_available.push(workload.name);
            }
        }
        if let Some(means) = report.geometric_means.get(group[0].group).filter(|means| !means.is_empty()) {
            let cells = ["  geometric mean", "", "", ""].map(String::from).into_iter();
            table.add_row(cells.chain(speedup_cells(means, others)));
        }
    }
    table.column_iter_mut().skip(1).for_each(|column| column.set_cell_alignment(CellAlignment::Right));

    let mut lines = vec![table.trim_fmt(), String::new()];
    lines.push(format!("Rounds: {}. Times are medians, ± half the range.", report.rounds));
    if !others.is_empty() {
        lines.push("Ratios are warm (first run); above 1, Simoun is faster.".into());
    }
    if !not_available.is_empty() {
        lines.push(format!("Not available in this image: {}", not_available.join(", ")));
    }
    lines.extend(report.flamegraphs.iter().map(|path| format!("Flamegraph: {path}")));
    lines.extend(failures);
    lines.join("\n")
}

fn own_cells(label: String, measurement: &Measurement, simoun: &str) -> [String; 4] {
    let time = |time: Time| format!("{:.1} ±{:>2.0}%", time.median, time.spread() * 100.0);
    let times = &measurement.times[simoun];
    let compiled = measurement.time_share.get("compiled").map(|share| format!("{:.0}%", share * 100.0));
    [label, time(times.first_ms), time(times.warm_ms), compiled.unwrap_or_default()]
}

fn speedup_cells(speedups: &Speedups, others: &[String]) -> impl Iterator<Item = String> {
    let cell =
        |other| format!("{:.2}x {:>8}", speedups[other].warm, format!("({:.2}x)", speedups[other].first));
    others.iter().map(cell)
}
