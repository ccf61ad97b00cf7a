//! The plugins, called from the built-in image.

mod support;

use std::fmt::Write;
use std::fs;
use std::os::unix::fs::symlink;

use simoun_vm::plugin::Plugin;

/// The folder's name has a space and is not ASCII, as users' folders may.
fn run(script: &str) -> Box<simoun_vm::Vm> {
    let folder = tempfile::Builder::new().prefix("día uno").tempdir().unwrap();
    let image = folder.path().join("built-in.image");
    fs::write(&image, simoun_kernel::bootstrap(&[]).unwrap()).unwrap();
    support::run(
        &image,
        &format!("Smalltalk at: #Folder put: {} asUtf8!\n{script}", support::literal(folder.path())),
    )
}

/// A method of Object that calls a primitive, and answers `#failed` if it fails.
fn method(name: &str, arity: usize, pragma: &str) -> String {
    let keywords: String =
        (0..arity).map(|index| format!("{}: a{index} ", if index == 0 { name } else { "with" })).collect();
    format!(
        "!Object methodsFor: 'primitives'!\n{} <primitive: {pragma}> ^#failed! !\n",
        if arity == 0 { name } else { &keywords }
    )
}

/// For the plugins whose names start so, `nil onFileSize: handle` calls `primitiveFileSize`.
fn methods_for(prefixes: &[&str]) -> String {
    let mut script = String::new();
    let is_wanted = |name: &str| prefixes.iter().any(|prefix| name.starts_with(prefix));
    for plugin in simoun_plugins::all().iter().filter(|plugin| is_wanted(plugin.name)) {
        for ((name, _), arity) in
            plugin.named.iter().flat_map(|primitive| (0..=5).map(move |arity| (primitive, arity)))
        {
            script += &method(
                &name.replace("primitive", "on"),
                arity,
                &format!("'{name}' module: '{}'", plugin.name),
            );
        }
    }
    script
}

#[test]
fn files_and_directories() {
    run(&(methods_for(&["File"]) + include_str!("scripts/files.st")));
}

#[test]
fn jpeg_files_keep_colours_and_greys() {
    let jpeg = |name: &str, arity, primitive: &str| {
        method(name, arity, &format!("'{primitive}' module: 'JPEGReadWriter2Plugin'"))
    };
    run(&(jpeg("write", 6, "primJPEGWriteImageonByteArrayformqualityprogressiveJPEGerrorMgr")
        + &jpeg("read", 5, "primJPEGReadImagefromByteArrayonFormdoDitheringerrorMgr")
        + "#((32 16rFFFE0000 16rFFFE0000) (16 16r42104210 16rFF808080) (8 16r40404040 16rFF404040)) do: [:case | | file bits |
            file := ByteArray new: 2000. bits := Bitmap new: 21 * 9.
            nil write: nil with: file with: {(Bitmap new: 180) atAllPut: case second; yourself. 20. 9. case first} with: 100 with: false with: nil.
            nil read: nil with: file with: {bits. 21. 9. 32} with: false with: nil.
            (bits at: 188) = case last & (bits last = 0) ifFalse: [nil error: case printString, (bits at: 188) printString]]!"));
}

#[test]
fn an_image_in_its_sandbox_keeps_only_its_own_folder() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    fs::create_dir(at("My Squeak")).unwrap();
    fs::create_dir(at("My Squeak too")).unwrap();
    fs::write(at("letter"), "private").unwrap();
    symlink("../letter", at("My Squeak/link")).unwrap();
    symlink("../unborn", at("My Squeak/dangling")).unwrap();
    symlink("My Squeak/notes", at("shortcut")).unwrap();
    let image = simoun_kernel::bootstrap(&[]).unwrap();
    fs::write(at("built-in.image"), &image).unwrap();
    let methods = methods_for(&["File", "Security", "Socket"])
        + &method("trySaving", 0, "97")
        + &method("tryNaming", 1, "121");
    let script = format!(
        "Smalltalk at: #Folder put: {}!\n{methods}{}",
        support::literal(folder.path()),
        include_str!("scripts/sandbox.st")
    );
    support::run(&at("built-in.image"), &script);
    assert_eq!(fs::read(at("My Squeak/notes")).unwrap(), b"mine");
    assert!(fs::read(at("built-in.image")).unwrap() == image);
}

#[test]
fn writes_that_were_never_flushed_reach_the_file() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let open = method("open", 2, "'primitiveFileOpen' module: 'FilePlugin'");
    let write = method("write", 4, "'primitiveFileWrite' module: 'FilePlugin'");
    let path = support::literal(file.path());
    let _vm =
        run(&format!("{open}{write}nil write: (nil open: {path} with: true) with: 'kept' with: 1 with: 4!"));
    assert_eq!(fs::read(file.path()).unwrap(), b"kept");
}

/// Leaves out the plugins that reach outside the VM: files, the network, sound, processes and C libraries.
#[test]
fn hostile_arguments_answer_or_fail() {
    let (mut script, mut selectors) = (String::new(), String::new());
    let reaches_outside = |plugin: &Plugin| {
        let prefixes =
            ["File", "Socket", "Sound", "SqueakFFI", "IA32ABI", "Surface", "UnixOSProcess", "Aio", "Asynch"];
        // Pharo's FFI has no module name.
        prefixes.iter().any(|prefix| plugin.name.starts_with(prefix))
            || plugin.named.iter().any(|(name, _)| name.ends_with("Callout"))
    };
    let plugins = simoun_plugins::all().into_iter().filter(|plugin| !reaches_outside(plugin));
    let pragmas = plugins.flat_map(|plugin| {
        let named = plugin.named.iter().map(move |(name, _)| format!("'{name}' module: '{}'", plugin.name));
        named.chain(plugin.numbered.iter().map(|(number, _)| number.to_string()))
    });
    for (index, pragma) in pragmas.enumerate() {
        // A primitive with a fixed count takes the last of its arguments, so 8 serves them all.
        for arity in [0, 1, 2, 4, 8] {
            script += &method(&format!("p{index}"), arity, &pragma);
            let keywords = if arity == 0 { String::new() } else { format!(":{}", "with:".repeat(arity - 1)) };
            write!(selectors, "p{index}{keywords} ").unwrap();
        }
    }
    run(&format!(
        "{script}Smalltalk at: #Selectors put: #({selectors})!\n{}",
        include_str!("scripts/hostile.st")
    ));
}
