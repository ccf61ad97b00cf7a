//! What a CodeParadise image leaves to its host: logging, Symbols, Strings, printing numbers and
//! environment variables. What takes a browser is missing: WebSockets, dialogs, storage and JavaScript.

mod numbers;
mod strings;

use std::collections::BTreeMap;
use std::io::{self, Write};

use rustc_hash::FxHashMap;
use simoun_image::{Heap, Oop};
use simoun_vm::plugin::{Answer, Failure, Plugin, Proxy, Root, primitive};

use strings::Text;

pub const PLUGIN: Plugin = Plugin {
    name: "CpSystemPlugin",
    named: &[
        ("primitiveObjectTraceCr:", primitive!(|_: &mut Proxy, _: Oop, line: Text| log(io::stdout(), line))),
        ("primitiveObjectWarnCr:", primitive!(complain)),
        ("primitiveObjectErrorCr:", primitive!(complain)),
        ("primitiveEnvironmentAlert:", primitive!(complain)),
        ("primitiveEnvironmentVariableAt:", primitive!(variable)),
        ("primitiveEnvironmentVariableAt:put:", primitive!(set_variable)),
        ("primitiveEnvironmentRemoveVariableAt:", primitive!(remove_variable)),
        ("primitiveEnvironmentVariableNames", primitive!(variable_names)),
        // The VM sleeps whenever a process says that it idles, and JavaScript never calls back.
        ("primitiveProcessBeIdleProcess", primitive!(|_: &mut Proxy, _: Oop| Ok(()))),
        ("primitiveProcessIsSyncProcess", primitive!(|_: &mut Proxy, _: Oop| Ok(false))),
        ("primitiveProcessAllowAwaitPromise", primitive!(|_: &mut Proxy, _: Oop| Ok(true))),
        ("primitiveSymbolRegister:", primitive!(register_symbol)),
        ("primitiveSymbolFromString:", primitive!(intern)),
        ("primitiveSymbolEquals:", primitive!(|_: &mut Proxy, a: Text, b: Text| Ok(a.0 == b.0))),
        ("primitiveSymbolIsLiteralSymbol", primitive!(strings::is_literal_symbol)),
        ("primitiveStringFromWordArray:", primitive!(strings::instantiate)),
        ("primitiveWideStringFrom:", primitive!(strings::instantiate)),
        ("primitiveStringConcatenate:", primitive!(strings::concatenate)),
        ("primitiveStringAsciiCompare:", primitive!(strings::compare)),
        ("primitiveStringAsUppercase", primitive!(strings::as_uppercase)),
        ("primitiveStringAsLowercase", primitive!(strings::as_lowercase)),
        ("primitiveStringFindTokens:", primitive!(strings::find_tokens)),
        ("primitiveStringIndexOf:", primitive!(strings::index_of)),
        ("primitiveStringIncludesSubstring:", primitive!(strings::includes)),
        ("primitiveStringHash", primitive!(strings::hash)),
        ("primitiveStringTrim", primitive!(|vm: &mut Proxy, text: Text| strings::edit(vm, text, str::trim))),
        (
            "primitiveStringTrimLeft",
            primitive!(|vm: &mut Proxy, text: Text| strings::edit(vm, text, str::trim_start)),
        ),
        (
            "primitiveStringTrimRight",
            primitive!(|vm: &mut Proxy, text: Text| strings::edit(vm, text, str::trim_end)),
        ),
        ("primitiveStringAsNumber", primitive!(numbers::parse)),
        ("primitiveStringAsNumberOrNil", primitive!(numbers::parse)),
        (
            "primitiveNumberPrintString",
            primitive!(|vm: &mut Proxy, number: Oop| numbers::print(vm, number, 10)),
        ),
        ("primitiveNumberPrintStringBase:", primitive!(numbers::print)),
        ("primitiveNumberRaisedTo:", primitive!(numbers::raised_to)),
        ("primitiveIntegerAtRandom", primitive!(numbers::at_random)),
    ],
    numbered: &[],
};

fn log(mut out: impl Write, line: Text) -> Answer<()> {
    writeln!(out, "{}", line.to_string().replace('\r', "\n")).or(Err(Failure::OperationFailed))
}

fn complain(_: &mut Proxy, _: Oop, line: Text) -> Answer<()> {
    log(io::stderr(), line)
}

/// The host's environment at first. Changes stay within the VM.
struct Variables(BTreeMap<String, String>);

impl Default for Variables {
    fn default() -> Variables {
        let text = |bytes: std::ffi::OsString| bytes.to_string_lossy().into_owned();
        Variables(std::env::vars_os().map(|(name, value)| (text(name), text(value))).collect())
    }
}

fn variable(vm: &mut Proxy, _: Oop, name: Text) -> Answer<Option<Oop>> {
    let value = vm.state::<Variables>().0.get(&name.to_string()).cloned();
    value.map(|value| strings::new(vm, &Text::from(&*value).0)).transpose()
}

fn set_variable(vm: &mut Proxy, _: Oop, name: Text, value: Text) -> Answer<()> {
    vm.state::<Variables>().0.insert(name.to_string(), value.to_string());
    Ok(())
}

fn remove_variable(vm: &mut Proxy, _: Oop, name: Text) -> Answer<()> {
    vm.state::<Variables>().0.remove(&name.to_string());
    Ok(())
}

fn variable_names(vm: &mut Proxy, _: Oop) -> Answer {
    let names: Vec<Text> = vm.state::<Variables>().0.keys().map(|name| Text::from(&**name)).collect();
    strings::new_array(vm, names.iter().map(|name| &name.0[..]))
}

/// Each Symbol, by its text. The image registers its own whenever it starts.
#[derive(Default)]
struct Symbols(FxHashMap<Vec<u32>, Root>);

fn register_symbol(vm: &mut Proxy, _: Oop, symbol: Oop) -> Answer<()> {
    let name = text_of(vm.heap(), symbol)?;
    if !vm.state::<Symbols>().0.contains_key(&name.0) {
        let root = vm.hold(symbol);
        vm.state::<Symbols>().0.insert(name.0, root);
    }
    Ok(())
}

fn intern(vm: &mut Proxy, class: Oop, name: Text) -> Answer {
    if let Some(symbol) = vm.held_by(|symbols: &Symbols| symbols.0.get(&name.0)) {
        return Ok(symbol);
    }
    let symbol = strings::instantiate(vm, class, name)?;
    register_symbol(vm, class, symbol).map(|()| symbol)
}

fn text_of(heap: &Heap, string: Oop) -> Answer<Text> {
    simoun_vm::plugin::FromOop::from_oop(heap, string).ok_or(Failure::BadArgument)
}
