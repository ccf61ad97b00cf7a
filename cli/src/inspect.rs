//! `simoun inspect`: what an image holds, without running it.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use simoun_image::bytecode::BytecodeSet;
use simoun_image::{Heap, Oop};
use simoun_profiler::memory::Census;
use simoun_vm::{PrimitiveName, PrimitiveTable};

use crate::args::VmArgs;
use crate::failing;
use crate::images;
use crate::output::Stdout;
use crate::pharo::{self, Pharo};

const LARGEST_CLASSES: usize = 15;

pub fn run(image: &Path, vm: &VmArgs) -> Result<ExitCode> {
    let images::Image { heap, path, pharo } = images::load(Some(image), vm.max_heap)?;
    describe(&mut Stdout, &heap, path.metadata()?.len())?;
    describe_primitives(&mut Stdout, &heap, pharo)?;
    Ok(ExitCode::SUCCESS)
}

fn describe(out: &mut impl Write, heap: &Heap, file_size: u64) -> io::Result<()> {
    let census = Census::of(heap);
    let methods_in = |set| {
        let methods = heap.objects().filter_map(|object| heap.method(object));
        methods.filter(|method| method.header.bytecode_set() == set).count()
    };
    writeln!(out, "Format         {} ({}-bit)", heap.dialect.format, heap.dialect.word_size * 8)?;
    writeln!(out, "File           {file_size} bytes")?;
    writeln!(out, "Heap           {} bytes", census.total().bytes)?;
    writeln!(out, "Objects        {}", census.total().objects)?;
    let (v3, sista) = (methods_in(BytecodeSet::V3), methods_in(BytecodeSet::Sista));
    writeln!(out, "Compiled code  {v3} in V3 bytecodes, {sista} in SistaV1")?;

    write!(out, "\n{}", census.table(LARGEST_CLASSES))
}

fn describe_primitives(out: &mut impl Write, heap: &Heap, pharo: Pharo) -> io::Result<()> {
    let table = PrimitiveTable::new(pharo::plugins_for(pharo));
    // Pharo's compiler marks some blocks as having a primitive, which no block has.
    let methods =
        heap.objects().filter(|&code| heap.method(code).is_some() && heap.home_method(code) == code);
    let declared: BTreeMap<PrimitiveName, Oop> =
        methods.filter_map(|method| Some((PrimitiveName::of(heap, method)?, method))).collect();
    let absent = declared.iter().filter(|(name, _)| !table.has(name));
    let (failing, missing): (Vec<_>, Vec<_>) = absent
        .map(|(name, &method)| (printable(&name.to_string()), method))
        .partition(|(name, _)| failing::GROUPS.iter().any(|group| group.has(name, heap, pharo)));
    writeln!(out, "\nPrimitives     {} declared, {} that Simoun lacks", declared.len(), missing.len())?;
    for (name, method) in missing {
        writeln!(out, "  {name:<60} {}", printable(&heap.method_name(method)))?;
    }
    if !failing.is_empty() {
        writeln!(out, "\nNot missing    {} that {} fails too", failing.len(), failing::own_vm(pharo))?;
    }
    for group in failing::GROUPS {
        let names = failing.iter().map(|(name, _)| name.as_str());
        let names: Vec<_> = names.filter(|name| group.has(name, heap, pharo)).collect();
        if !names.is_empty() {
            writeln!(out, "  {} ({})", names.join(", "), group.reason)?;
        }
    }
    Ok(())
}

/// Names from an image must not reach a terminal as commands.
fn printable(name: &str) -> String {
    name.replace(char::is_control, "\u{fffd}")
}
