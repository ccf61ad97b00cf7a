//! The back end's patterns, as they show in machine code. A SmallInteger's oop is 8n + 1.

use crate::listing::{Listing, target};

#[test]
fn an_element_is_addressed_by_base_index_scale_and_offset() {
    let method = "from: array at: index ^array at: (index bitAnd: 3) + 1";
    Listing::of("optimised", method, "from: (WordArray new: 4) at: 2").has(&["mov R, [R+R*4+4]"]);
}

#[test]
fn a_tagged_index_addresses_an_array_as_it_is() {
    let method = "from: array at: index ^array at: index";
    Listing::of("optimised", method, "from: #(1 2) at: 2").has(&["mov R, [R+R-1]"]);
}

#[test]
fn a_shared_variable_is_reached_through_its_literal() {
    Listing::of("quick", "shared ^Shared", "shared").has(&["mov R, [literal]", "mov R, [R+10h]"]);
}

#[test]
fn a_float_constant_is_an_operand_in_memory() {
    Listing::of("optimised", "scale: x ^x * 1.25", "scale: 0.5").has(&["mulsd X, [literal]"]);
}

#[test]
fn small_constants_are_immediate_operands() {
    for tier in ["quick", "optimised"] {
        Listing::of(tier, "add: x ^x + 5", "add: each").has(&["add R, 28h", "jcc"]);
        Listing::of(tier, "reset field := 3", "reset").has(&["mov qword ptr [R+8], 19h"]);
    }
}

#[test]
fn a_comparison_is_fused_with_its_branch() {
    for tier in ["quick", "optimised"] {
        Listing::of(tier, "clip: x ^x < 10 ifTrue: [x] ifFalse: [0]", "clip: each")
            .has(&["cmp R, 51h", "jcc"]);
    }
    let method = "larger: x than: y ^x > y ifTrue: [x] ifFalse: [y]";
    Listing::of("optimised", method, "larger: each \\\\ 2 + 0.5 than: 1.0").has(&["ucomisd X, X", "jcc"]);
}

#[test]
fn no_jump_lands_on_a_jump() {
    let method = "nest: n | sum | sum := 0.
        1 to: n do: [:i | 1 to: i do: [:j |
            (i odd and: [j > 1 or: [i = 3]])
                ifTrue: [j = 2 ifTrue: [sum := sum + 1] ifFalse: [j = 3 ifTrue: [sum := sum + 0.5]]]
                ifFalse: [[sum > 4] whileTrue: [sum := sum - 2]]]].
        ^sum";
    let names = ["Sample>>nest:", "Integer>>benchFib", "Integer>>benchmark", "Integer>>gcd:"];
    let statements = "1 to: 50 do: [:each | Sample new nest: 7. each gcd: 36]. 12 benchFib. 1 benchmark";
    let listings = Listing::all(&names, &[method], statements);
    assert!(listings.iter().flat_map(Listing::landings).count() > 100);
    for listing in &listings {
        for (offset, landing) in listing.landings() {
            let is_jump = landing.starts_with("jmp") && target(landing).is_some();
            assert!(!is_jump, "the jump at {offset:x} lands on {landing} in {listing}");
        }
    }
}

#[test]
fn v3_bytecodes_get_the_same_patterns() {
    // sumTo: n | sum | sum := 0. [n > 0] whileTrue: [sum := sum + n. n := n - 1]. ^sum
    let statements = "| bytes method |
        bytes := #[16r75 16r69  16r10 16r75 16rB3 16rAC 10
            16r11 16r10 16rB0 16r69  16r10 16r76 16rB1 16r68  16rA3 241  16r11 16r7C].
        CompiledMethod class compile: 'new: size header: header <primitive: 79> ^self primitiveFailed'.
        method := CompiledMethod new: bytes size header: (1 bitShift: 24) + (2 bitShift: 18) + 2.
        method literalAt: 1 put: #sumTo:; literalAt: 2 put: #Sample -> Sample.
        bytes withIndexDo: [:byte :index | method at: method initialPC + index - 1 put: byte].
        Sample addSelector: #sumTo: withMethod: method.
        1 to: 200 do: [:each | self assert: (Sample new sumTo: each \\\\ 4) = (#(0 1 3 6) at: each \\\\ 4 + 1)]";
    let listings = Listing::all(&["Sample>>sumTo:"], &[], statements);
    for tier in ["(quick)", "(optimised)"] {
        let listing = listings.iter().rfind(|listing| listing.title.ends_with(tier)).expect(tier);
        listing.has(&["cmp R, 1", "jcc"]).has(&["add R, R", "jcc"]);
    }
}
