//! `--stats`: what the VM and its collector have counted, as JSON or as a table.

use std::io::{self, Write};
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::{Map, Value, json};
use simoun_image::Pauses;
use simoun_profiler::export::Destination;
use simoun_vm::{Recording, Share, Vm};

use crate::profile::cannot_write;

pub fn write(vm: &Vm, recording: &Recording, file: &Destination) -> Result<()> {
    let report = report(vm, recording);
    let written = match file.is_stderr() {
        true => write_table(&mut io::stderr().lock(), "", &report),
        false => file.write(format!("{report:#}\n").as_bytes()),
    };
    written.with_context(|| cannot_write(file))
}

fn report(vm: &Vm, recording: &Recording) -> Value {
    let busy = recording.shares.iter().filter(|(share, _)| *share != Share::Idle);
    let busy_time: Duration = busy.clone().map(|&(_, time)| time).sum();
    let fraction = |time: Duration| {
        if time.is_zero() { 0.0 } else { (time.div_duration_f64(busy_time) * 1e4).round() / 1e4 }
    };
    let shares: Map<_, _> =
        busy.map(|&(share, time)| (format!("{share:?}").to_lowercase(), fraction(time).into())).collect();
    let (counts, gc) = (vm.statistics(), &vm.heap().statistics);
    let exits: Map<_, _> =
        counts.exits.iter().map(|(reason, &count)| (format!("{reason:?}"), count.into())).collect();
    json!({
        "time_share": shares,
        "busy_ms": milliseconds(busy_time),
        "compiler": {
            "samples": counts.samples,
            "picked_by_samples": counts.picked_by_samples,
            "picked_by_crossings": counts.picked_by_crossings,
            "quick_compilations": counts.quick_compilations,
            "optimised_compilations": counts.optimised_compilations,
            "loop_compilations": counts.loop_compilations,
            "fast_paths": counts.fast_paths,
            "refused": counts.refused,
            "invalidations": counts.invalidations,
            "exits": exits,
            "conversions": counts.conversions,
            "loop_entries": counts.loop_entries,
            "code_bytes": counts.code_bytes,
            "foreground_ms": milliseconds(counts.foreground_compile_time),
            "background_ms": milliseconds(counts.background_compile_time),
        },
        "sends": {
            "crossings": counts.crossings,
            "misses": counts.send_misses,
            "lookups": counts.lookups,
            "monomorphic_sites": counts.monomorphic_sites,
            "polymorphic_sites": counts.polymorphic_sites,
            "megamorphic_sites": counts.megamorphic_sites,
        },
        "gc": {
            "scavenges": gc.scavenges,
            "scavenge_ms": milliseconds(gc.scavenge_pauses.total),
            "scavenge_pause_ms": quantiles(&gc.scavenge_pauses),
            "cycles": gc.cycles,
            "cycle_ms": milliseconds(gc.slice_pauses.total),
            "slice_pause_ms": quantiles(&gc.slice_pauses),
            "full_collections": gc.full_collections,
            "full_collection_ms": milliseconds(gc.full_collection_pauses.total),
            "full_collection_pause_ms": quantiles(&gc.full_collection_pauses),
            "stops": gc.stops.count(),
            "stop_ms": quantiles(&gc.stops),
            "allocated_bytes": gc.allocated_bytes,
            "tenured_bytes": gc.tenured_bytes,
        },
        "processes": {
            "switches": counts.process_switches,
            "interrupt_checks": counts.interrupt_checks,
            "stack_overflows": counts.stack_overflows,
            "spilled_segments": counts.spilled_segments,
            "idle_ms": milliseconds(counts.idle_time),
        },
        "missing_primitives": vm.missing_primitives(),
    })
}

fn quantiles(pauses: &Pauses) -> Value {
    let [median, p99, longest] = [0.5, 0.99, 1.0].map(|share| milliseconds(pauses.quantile(share)));
    json!({ "median": median, "p99": p99, "longest": longest })
}

fn milliseconds(time: Duration) -> f64 {
    time.as_micros() as f64 / 1000.0
}

/// One row for each number or string, named by its path in the JSON.
fn write_table(out: &mut impl Write, name: &str, value: &Value) -> io::Result<()> {
    match value {
        Value::Object(fields) => fields.iter().try_for_each(|(key, field)| {
            write_table(out, format!("{name}.{key}").trim_start_matches('.'), field)
        }),
        Value::Array(elements) => elements.iter().try_for_each(|element| write_table(out, name, element)),
        _ => writeln!(out, "{name:<36} {:>14}", value.to_string()),
    }
}
