//! The report and the catalog as tables for a terminal.

use std::fmt;

use comfy_table::{CellAlignment, Table, presets};

use crate::catalog::{COMMANDS, Workload};
use crate::report::{Measurement, Report, Speedup, Speedups, Status};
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
    let [mut commands, mut runs] = [["whole, ms", "peak, MB", ""], ["first run, ms", "warm, ms", "compiled"]]
        .map(|titles| {
            let (mut table, titles) = (Table::new(), [""].into_iter().chain(titles).map(String::from));
            table
                .load_preset(presets::NOTHING)
                .set_header(titles.chain(others.iter().map(|other| format!("vs {other}"))));
            table
        });

    let mut not_available = Vec::new();
    let mut failures = Vec::new();
    for group in report.workloads.chunk_by(|a, b| a.group == b.group) {
        let table = if group[0].group == COMMANDS { &mut commands } else { &mut runs };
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

    let (mut lines, mut legend) = (Vec::new(), Vec::new());
    for (mut table, ratios) in [
        (
            commands,
            "For a command, ratios are speed (Simoun's memory over the other's); above 1, Simoun is faster (larger).",
        ),
        (runs, "Ratios are warm (first run); above 1, Simoun is faster."),
    ] {
        table.column_iter_mut().skip(1).for_each(|column| column.set_cell_alignment(CellAlignment::Right));
        if !table.is_empty() {
            lines.extend([table.trim_fmt(), String::new()]);
            legend.extend((!others.is_empty()).then(|| ratios.to_owned()));
        }
    }
    lines.push(format!("Rounds: {}. Times are medians, ± half the range.", report.rounds));
    lines.extend(legend);
    if !not_available.is_empty() {
        lines.push(format!("Not available in this image: {}", not_available.join(", ")));
    }
    lines.extend(report.flamegraphs.iter().map(|path| format!("Flamegraph: {path}")));
    lines.extend(failures);
    lines.join("\n")
}

fn own_cells(label: String, measurement: &Measurement, simoun: &str) -> [String; 4] {
    let time = |time: Time| format!("{:.1} ±{:>2.0}%", time.median, time.spread() * 100.0);
    let [one, other] = measurement.times[simoun].figures();
    let compiled = measurement.time_share.get("compiled").map(|share| format!("{:.0}%", share * 100.0));
    [label, time(one), time(other), compiled.unwrap_or_default()]
}

fn speedup_cells(speedups: &Speedups, others: &[String]) -> impl Iterator<Item = String> {
    let cell = |other| {
        let (Speedup::Runs { warm: main, first: aside } | Speedup::Command { whole: main, memory: aside }) =
            speedups[other];
        format!("{main:.2}x {:>8}", format!("({aside:.2}x)"))
    };
    others.iter().map(cell)
}
