//! `simoun inspect`: what an image holds, without running it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use simoun_image::bytecode::BytecodeSet;
use simoun_image::{Heap, Oop};
use simoun_vm::{PrimitiveName, PrimitiveTable};

use crate::args::VmArgs;
use crate::images;
use crate::output::Stdout;

const LARGEST_CLASSES: usize = 15;

#[derive(Default)]
struct Tally {
    objects: usize,
    bytes: usize,
}

pub fn run(image: &Path, vm: &VmArgs) -> Result<ExitCode> {
    let images::Image { heap, path } = images::load(Some(image), vm.max_heap)?;
    describe(&mut Stdout, &heap, path.metadata()?.len())?;
    Ok(ExitCode::SUCCESS)
}

fn describe(out: &mut impl Write, heap: &Heap, file_size: u64) -> io::Result<()> {
    let mut classes = HashMap::<Oop, Tally>::new();
    for object in heap.objects() {
        let tally = classes.entry(heap.class_of(object)).or_default();
        tally.objects += 1;
        tally.bytes += heap.footprint(object);
    }
    let methods_in = |set| {
        let methods = heap.objects().filter_map(|object| heap.method(object));
        methods.filter(|method| method.header.bytecode_set() == set).count()
    };
    writeln!(out, "Format         {} ({}-bit)", heap.dialect.format, heap.dialect.word_size * 8)?;
    writeln!(out, "File           {file_size} bytes")?;
    writeln!(out, "Heap           {} bytes", classes.values().map(|tally| tally.bytes).sum::<usize>())?;
    writeln!(out, "Objects        {}", classes.values().map(|tally| tally.objects).sum::<usize>())?;
    let (v3, sista) = (methods_in(BytecodeSet::V3), methods_in(BytecodeSet::Sista));
    writeln!(out, "Compiled code  {v3} in V3 bytecodes, {sista} in SistaV1")?;

    writeln!(out, "\n{:<36} {:>10} {:>12}", "Largest classes", "instances", "bytes")?;
    let mut classes: Vec<_> =
        classes.into_iter().map(|(class, tally)| (heap.class_name(class), tally)).collect();
    classes.sort_by_cached_key(|(name, tally)| (Reverse(tally.bytes), name.clone()));
    for (name, Tally { objects, bytes }) in classes.iter().take(LARGEST_CLASSES) {
        writeln!(out, "  {:<34} {objects:>10} {bytes:>12}", printable(name))?;
    }
    describe_primitives(out, heap)
}

fn describe_primitives(out: &mut impl Write, heap: &Heap) -> io::Result<()> {
    let table = PrimitiveTable::new(simoun_plugins::all());
    let declared: BTreeMap<PrimitiveName, Oop> =
        heap.objects().filter_map(|method| Some((PrimitiveName::of(heap, method)?, method))).collect();
    let missing: Vec<_> = declared.iter().filter(|(name, _)| !table.has(name)).collect();
    writeln!(out, "\nPrimitives     {} declared, {} that Simoun lacks", declared.len(), missing.len())?;
    for (name, &method) in missing {
        writeln!(out, "  {:<60} {}", printable(&name.to_string()), printable(&heap.method_name(method)))?;
    }
    Ok(())
}

/// Names from an image must not reach a terminal as commands.
fn printable(name: &str) -> String {
    name.replace(char::is_control, "\u{fffd}")
}
