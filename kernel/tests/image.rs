//! The bootstrapped image, as the loader, the bytecode verifier and a peer VM see it.

use std::cell::RefCell;
use std::io::Cursor;
use std::process::Command;

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use simoun_image::bytecode::{Instruction, verify};
use simoun_image::{Heap, Oop};
use simoun_kernel::{ImageFormat, bootstrap, bootstrap_in, primitive_compile};

const LIBRARY_TESTS: [&str; 2] = [include_str!("check.st"), include_str!("library.st")];

fn load(extra_sources: &[&str]) -> Heap {
    load_in(ImageFormat::Sista64, extra_sources)
}

fn load_in(format: ImageFormat, extra_sources: &[&str]) -> Heap {
    simoun_image::file::read(Cursor::new(bootstrap_in(format, extra_sources).unwrap()), 256 << 20).unwrap()
}

fn compile_do_it(heap: &mut Heap, source: &str) -> Oop {
    let arguments =
        [heap.new_string(source.as_bytes()), heap.class_of(heap.nil()), heap.boolean(true), Oop::small(10)];
    primitive_compile(heap, arguments).unwrap()
}

/// Answers how many methods and blocks there are.
fn verify_all_code(heap: &Heap) -> usize {
    let mut count = 0;
    for (object, method) in heap.objects().filter_map(|object| Some((object, heap.method(object)?))) {
        let mut activations = vec![(0, method.header.temporary_count())];
        while let Some((start, depth)) = activations.pop() {
            let body = verify(heap, &method, start, depth)
                .unwrap_or_else(|fault| panic!("{}: {fault}", heap.method_name(object)));
            assert!(body.max_depth <= method.header.frame_size(), "{}", heap.method_name(object));
            for pc in body.pcs() {
                if let Some((Instruction::Closure { arguments, copied, .. }, next)) =
                    method.header.bytecode_set().decode(method.bytecodes, pc)
                {
                    activations.push((next, arguments + copied));
                }
            }
            count += 1;
        }
    }
    count
}

#[test]
fn the_image_is_reproducible_and_its_code_verifies() {
    let bytes = bootstrap(&[]).unwrap();
    assert_eq!(bytes[..4], 68533_u32.to_le_bytes());
    assert!(bytes == bootstrap(&[]).unwrap());
    for format in ImageFormat::ALL {
        let heap = load_in(format, &LIBRARY_TESTS);
        assert_eq!(heap.dialect.format, format as u32);
        assert!(verify_all_code(&heap) > 1000);
    }
}

#[test]
fn the_bootstrap_says_what_is_wrong_with_a_source() {
    let define = |superclass: &str, name: &str| {
        format!(
            "{superclass} subclass: #{name} instanceVariableNames: 'v' classVariableNames: '' poolDictionaries: '' category: ''!"
        )
    };
    for (source, message) in [
        (
            "1!\r\n!Object methodsFor: ''!\r\nm\r\n^oops! !".into(),
            "source 1, line 4, column 2: oops is not declared",
        ),
        ("!Absent methodsFor: ''! m! !".into(), "Absent has methods, but no definition"),
        (define("Loop", "Loop"), "the superclass of Loop is not defined, or inherits from it"),
        (define("String", "Text"), "Text holds bytes or words, so it cannot have named variables"),
    ] {
        assert_eq!(bootstrap(&[&source]).unwrap_err().to_string().lines().next(), Some(message));
    }
}

#[test]
fn the_primitive_uses_and_extends_the_images_symbols() {
    let mut heap = load(&[]);
    let source = format!("#({})", (0..10_000).map(|index| format!("s{index} ")).collect::<String>());
    let [first, second] = [(); 2].map(|()| compile_do_it(&mut heap, &source));
    let symbols = |method| heap.array(heap.method(method).unwrap().literals[0]).unwrap();
    assert_eq!(symbols(first).len(), 10_000);
    assert!(symbols(first) == symbols(second));
}

#[test]
fn the_primitive_answers_errors_as_text_and_fails_on_bad_arguments() {
    let mut heap = load(&[]);
    let error = compile_do_it(&mut heap, "1.\n2 + x");
    assert_eq!(heap.text(error).unwrap(), "line 11, column 5: x is not declared\n2 + x\n    ^");
    for index in 0..4 {
        let mut arguments =
            [heap.new_string(b"1"), heap.class_of(heap.nil()), heap.boolean(true), Oop::small(1)];
        arguments[index] = heap.nil();
        assert!(primitive_compile(&mut heap, arguments).is_none());
    }
}

fn expressions() -> impl Strategy<Value = String> {
    const FORMS: &[&str] = &[
        "(@ foo: @)",
        "(t := @)",
        "{@. @}",
        "(@ foo; bar: @; ifTrue: [@])",
        "[:p | | t | @. @]",
        "[^@]",
        "(@ ifTrue: [^@])",
        "(@ ifTrue: [^@] ifFalse: [^@])",
        "(@ and: [| t | @. @])",
        "(@ ifNil: [@])",
        "(@ ifNotNil: [:p | @. ^p] ifNil: [])",
        "(@ ifNotNil: [@])",
        "([@. @] whileFalse: [| t | @])",
        "[^@] whileTrue",
        "[@] repeat",
        "(@ to: @ do: [:p | @. [p]])",
        "(1 to: 9 by: -2 do: [:p | ^@])",
        "(super foo: @)",
    ];
    let leaf = prop::sample::select(&["t", "self", "nil", "300", "Object", "thisContext"][..])
        .prop_map(String::from);
    leaf.prop_recursive(5, 60, 3, |inner| {
        (prop::sample::select(FORMS), [inner.clone(), inner.clone(), inner]).prop_map(|(form, parts)| {
            parts.iter().fold(form.into(), |text: String, part| text.replacen('@', part, 1))
        })
    })
}

#[test]
fn generated_programs_compile_to_code_that_verifies() {
    [ImageFormat::Sista64, ImageFormat::V3In32].into_iter().for_each(generated_programs_verify);
}

fn generated_programs_verify(format: ImageFormat) {
    let heap = RefCell::new(load_in(format, &[]));
    let config = ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    };
    let compiles = |(first, second)| {
        let heap = &mut heap.borrow_mut();
        let result = compile_do_it(heap, &format!("| t | {first}. {second}"));
        prop_assert_eq!(heap.text(result), None);
        Ok(())
    };
    TestRunner::new(config).run(&(expressions(), expressions()), compiles).unwrap();
    let heap = heap.into_inner();
    assert!(verify_all_code(&heap) > 4000);
}

#[test]
#[ignore = "needs $SIMOUN_PEER, the command that starts another VM headless"]
fn the_library_passes_its_tests_on_a_peer_vm() {
    let folder = tempfile::tempdir().unwrap();
    for format in [ImageFormat::Sista64, ImageFormat::V3In64] {
        std::fs::write(folder.path().join("tests.image"), bootstrap_in(format, &LIBRARY_TESTS).unwrap())
            .unwrap();
        let command = std::env::var("SIMOUN_PEER").unwrap() + " tests.image";
        let output = Command::new("sh").args(["-c", &command]).current_dir(&folder).output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success() && report.ends_with(" passed, 0 failed\n"), "{report}");
    }
}
