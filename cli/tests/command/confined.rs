//! Running under `ulimit`.

use crate::support::{Outcome, Scratch};

/// In kilobytes: the least that is taken, and two that hosts often set.
const ADDRESS_SPACES: [u32; 3] = [240 << 10, 1_000_000, 2_000_000];

fn under(limit: &str, options: &str, script: &str) -> Outcome {
    let scratch = Scratch::new();
    scratch.write("script.st", script);
    scratch.shell(&format!("ulimit {limit}; \"$0\" eval {options} -f script.st"))
}

#[test]
fn it_starts_in_a_small_address_space() {
    for kilobytes in ADDRESS_SPACES.into_iter().chain([32 << 20]) {
        for options in ["", "--jit=eager --max-heap=100G --profile=time.svg --profile-allocations=space.svg"]
        {
            under(&format!("-v {kilobytes}"), options, "3 + 4").prints("7");
        }
        under(&format!("-d {kilobytes}"), "", "3 + 4").prints("7");
    }
}

#[test]
fn an_address_space_that_is_too_small_is_named() {
    under("-v 150000", "", "3 + 4").refuses("allows 146 MB of address space, and 240 MB are needed");
}

#[test]
fn running_out_of_address_space_is_low_space() {
    let script = "{[| deeper | deeper := [:depth | (deeper value: depth + 1) + 1]. deeper value: 0].
        [| list | [list := Array with: list] repeat].
        [| all | all := OrderedCollection new. [all add: (ByteArray new: 1000000)] repeat].
        [| all gate | all := OrderedCollection new. gate := Semaphore new.
            10000 timesRepeat: [all add: [gate wait] fork. Processor yield]. Array new: 100000000]}
            collect: [:runaway | runaway on: OutOfMemory do: [:error | #low]]";
    for kilobytes in &ADDRESS_SPACES[..2] {
        under(&format!("-v {kilobytes}"), "", script).prints("#(#low #low #low #low)");
    }
}

#[test]
fn a_gigabyte_of_addresses_holds_a_quarter_of_that_in_objects() {
    let script = "((1 to: 250) collect: [:each | ByteArray new: 1000000]) size";
    under("-v 1000000", "", script).prints("250");
}

#[test]
fn a_list_of_all_objects_that_does_not_fit_is_a_failed_primitive() {
    let script = "!Object methodsFor: 'checks'! everything <primitive: 178> ^#failed! !
        | list | (Smalltalk vmParameterAt: 67) * 2 // 35 timesRepeat: [list := Array with: list].
        nil everything";
    under("-v 1000000", "--jit=quick", script).prints("#failed");
}

#[test]
fn it_compiles_when_no_file_may_be_written() {
    let script = "(1 to: 1000) inject: 0 into: [:sum :each | sum + each]";
    for blocks in [0, 1, 127, 129] {
        let command = format!("(ulimit -f {blocks}; \"$0\" eval --jit=eager '{script}') | cat");
        Scratch::new().shell(&command).prints("500500");
    }
}
