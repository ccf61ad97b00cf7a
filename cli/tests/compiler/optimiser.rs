//! What the optimising tier leaves of some idioms.

use insta::assert_snapshot;

use crate::listing::Listing;

const CALLS: [&str; 3] = ["Send", "Call", "Service"];
const ALLOCATIONS: [&str; 3] = ["Allocate", "FrameContext", "Box"];

/// The IR without the frame states of its exits, and with values numbered in order of appearance.
fn outline(listing: &Listing) -> String {
    let mut values = Vec::new();
    let mut rename = |word: &str| {
        if word.strip_prefix('v').is_none_or(|number| number.parse::<u32>().is_err()) {
            return word.to_owned();
        }
        if !values.iter().any(|value| value == word) {
            values.push(word.to_owned());
        }
        format!("v{}", values.iter().position(|value| value == word).unwrap())
    };
    let lines = listing.ir.lines().map(|line| line.split("  at ").next().unwrap());
    lines.map(|line| line.split(' ').map(&mut rename).collect::<Vec<_>>().join(" ") + "\n").collect()
}

#[test]
fn inject_into_is_a_plain_loop() {
    let method = "sum: array ^array inject: 0 into: [:sum :each | sum + each]";
    let listing = Listing::of("optimised", method, "sum: #(1 2 3)");
    assert!(listing.lacks(&CALLS).lacks(&ALLOCATIONS).first_loop().ir.contains("Checked(Add)"));
}

#[test]
fn a_non_local_return_is_a_jump() {
    let method = "find: array array do: [:each | each > 2 ifTrue: [^each]]. ^nil";
    Listing::of("optimised", method, "find: #(1 2 3)").lacks(&CALLS).lacks(&ALLOCATIONS).first_loop();
}

#[test]
fn a_variable_that_a_block_assigns_needs_no_vector() {
    let method = "count: array | count | count := 0. array do: [:each | count := count + each]. ^count";
    Listing::of("optimised", method, "count: #(1 2 3)").lacks(&CALLS).lacks(&ALLOCATIONS).lacks(&["Store"]);
}

#[test]
fn points_are_removed() {
    let listing = Listing::of("optimised", "move: x ^((x @ 2) + (3 @ x)) x", "move: each");
    assert_snapshot!(outline(listing.lacks(&CALLS).lacks(&ALLOCATIONS)), @"
    b0:
        v0 = Parameter(0)
        v1 = Parameter(1)
        v2 = Guard HasClass(ClassIndex(1)) else WrongClass: v1
        v3 = Checked(Add) v1 24  given v2
        v4 = Add v1 -1
        v5 = Checked(Add) v4 17  given v2
        Return v3
    ");
}

#[test]
fn floats_stay_unboxed_in_a_loop() {
    let method = "grow: n | sum | sum := 0.5. 1 to: n do: [:i | sum := sum * 1.01 + i]. ^sum";
    let listing = Listing::of("optimised", method, "grow: 3");
    let turn = listing.has(&["addsd X, X"]).first_loop();
    assert!(turn.lacks(&CALLS).lacks(&ALLOCATIONS).lacks(&["Unbox"]).ir.contains("Float(Multiply)"));
}

#[test]
fn a_range_removes_the_overflow_check() {
    let listing = Listing::of("optimised", "next: x ^(x bitAnd: 255) + 1", "next: each");
    assert_snapshot!(outline(listing.lacks(&["Checked", "Overflows"])), @"
    b0:
        v0 = Parameter(0)
        v1 = Parameter(1)
        v2 = Guard HasClass(ClassIndex(1)) else WrongClass: v1
        v3 = And v1 2041  given v2
        v4 = Add v3 8  given v2
        Return v4
    ");
}
