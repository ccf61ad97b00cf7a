//! A plugin that calls back into Smalltalk, as C code would, in every mode of the VM.
#![allow(unsafe_code)]

use std::fs;

use simoun_image::Oop;
use simoun_vm::plugin::{Answer, Arguments, Plugin, Proxy, Root, Transfer, primitive};
use simoun_vm::{Ending, JitMode, Options, Vm};

const PLUGIN: Plugin = Plugin {
    name: "CallingPlugin",
    named: &[("primitiveCollect", primitive!(collect)), ("primitiveLeave", primitive!(leave))],
    numbered: &[],
};

/// What the callback that was left last has answered.
#[derive(Default)]
struct Answered(Option<Root>);

/// Sends its first argument, a selector, to the receiver with each number up to its second. Answers
/// an Array of what the callbacks were left with.
fn collect(vm: &mut Proxy, mut arguments: Arguments) -> Answer<Transfer> {
    let mut roots = Vec::new();
    for number in 1..=arguments.get(vm.heap(), 1)? {
        let (selector, send) = (arguments.get(vm.heap(), 0)?, [arguments.receiver(), Oop::small(number)]);
        // SAFETY: only roots are kept across it.
        if let Err(transfer) = unsafe { vm.call_back(&mut arguments, selector, &send) } {
            return Ok(transfer);
        }
        roots.extend(vm.state::<Answered>().0.take());
    }
    let answers: Vec<Oop> = roots.into_iter().map(|root| vm.release(root)).collect();
    Ok(Transfer::returning(vm.heap_mut().new_array(&answers)))
}

fn leave(vm: &mut Proxy, answer: Oop) -> Answer<Transfer> {
    let transfer = vm.leave_callback()?;
    vm.state::<Answered>().0 = Some(vm.hold(answer));
    Ok(transfer)
}

const METHODS: &str = "!Object methodsFor: 'calling back'!
send: selector upTo: count <primitive: 'primitiveCollect' module: 'CallingPlugin'> ^#failed!
leave <primitive: 'primitiveLeave' module: 'CallingPlugin'> ^#stayed!
print: n (n printString, self) leave!
nest: n (self = 0 ifTrue: [n] ifFalse: [(self - 1 send: #nest: upTo: 2) inject: 0 into: [:a :b | a + b]]) leave!
collectGarbage: n | text | text := n printString. Smalltalk garbageCollect. text leave!
dive: n self = 0 ifTrue: [n leave]. self - 1 dive: n!
switch: n | done answer |
    done := Semaphore new. [answer := n leave. done signal] fork. done wait. answer leave!
forever: n (self send: #forever: upTo: 1) leave!
quit: n Smalltalk exit: 7! !
";

fn run(options: &Options, statements: &str) -> Ending {
    let folder = tempfile::tempdir().unwrap();
    let (image_path, script) = (folder.path().join("built-in.image"), folder.path().join("script.st"));
    fs::write(&image_path, simoun_kernel::bootstrap(&[]).unwrap()).unwrap();
    fs::write(&script, format!("{METHODS}{statements}")).unwrap();
    let heap = simoun_image::file::read(fs::File::open(&image_path).unwrap(), 128 << 20).unwrap();
    let options =
        Options { image_path, image_arguments: vec!["-s".into(), script.into()], ..options.clone() };
    Vm::new(heap, [simoun_plugins::all(), vec![PLUGIN]].concat(), options).unwrap().run()
}

fn modes() -> [Options; 4] {
    let with = |jit, stress| Options { jit, stress_gc: stress, stress_deopt: stress, ..Options::default() };
    [
        with(JitMode::Off, false),
        with(JitMode::On, false),
        with(JitMode::Eager, false),
        with(JitMode::Eager, true),
    ]
}

#[test]
fn callbacks_nest_and_return_to_their_primitive() {
    let facts = [
        "('x' send: #print: upTo: 3) = #('1x' '2x' '3x')",
        "('' send: #print: upTo: 10000) last = '10000'",
        "(6 send: #nest: upTo: 2) = #(96 96)",
        "('kept' copy send: #collectGarbage: upTo: 2) = #('1' '2')",
        "(3000 send: #dive: upTo: 2) = #(1 2)",
        "(nil send: #switch: upTo: 2) = #(stayed stayed)",
        "(nil send: #forever: upTo: 1) first isArray",
        "3 leave = #stayed",
    ];
    let checks =
        facts.iter().zip(10..).map(|(fact, status)| format!("({fact}) ifFalse: [Smalltalk exit: {status}]."));
    let script = format!("1 to: 3 do: [:turn | {}]. Smalltalk exit: 5", checks.collect::<String>());
    for options in modes() {
        assert_eq!(run(&options, &script), Ending::Quit(5), "{options:?}");
    }
}

#[test]
fn quitting_in_a_callback_ends_every_run() {
    for options in modes() {
        assert_eq!(run(&options, "nil send: #quit: upTo: 2. Smalltalk exit: 5"), Ending::Quit(7));
    }
}
