//! Each unchecked operation in optimised code names the tests that make it safe.

use crate::listing::Listing;

/// What the last line with `access` in it names as its proofs: a guard's test, or how a block is entered.
fn proofs_of<'ir>(listing: &'ir Listing, access: &str) -> Vec<&'ir str> {
    let line = listing.ir.lines().rfind(|line| line.contains(access)).unwrap();
    let describe = |name: &str| {
        listing.ir.lines().find_map(|line| match line.trim().strip_prefix(name)? {
            ":" => Some("a branch"),
            rest if rest.starts_with(": from") => Some("a merge"),
            rest => rest.strip_prefix(" = Guard ")?.split(" else").next(),
        })
    };
    line.split_once("given ").unwrap().1.split(' ').filter_map(describe).collect()
}

#[test]
fn an_element_depends_on_the_tests_of_its_array_and_its_index() {
    let listing = Listing::of("optimised", "from: array at: index ^array at: index", "from: #(1 2) at: 2");
    let expected = ["HasClass(ClassIndex(51))", "HasClass(ClassIndex(1))", "Compare(Below)"];
    assert_eq!(proofs_of(&listing, "Load(Oop, Element)"), expected);
    assert_eq!(proofs_of(&listing, "ElementCount"), expected[..1]);
}

#[test]
fn a_variable_in_a_block_depends_on_the_tests_of_its_receiver() {
    let statements = "| block | block := Sample new reader. 1 to: 200 do: [:each | block value]";
    let listings = Listing::all(&["[] in Sample>>reader"], &["reader ^[field]"], statements);
    let guards = proofs_of(listings.last().unwrap(), "Load(Oop, Field(0))");
    assert_eq!(guards, ["not AnyBits", "not AnyBits", "Compare(LessOrEqual)"]);
}

#[test]
fn an_element_depends_on_the_merge_of_two_arms_that_both_test_its_index() {
    let method = "at: x if: y y odd ifTrue: [field := x + 1] ifFalse: [field := x - 1]. ^#(1 2 3) at: x";
    let listing = Listing::of("optimised", method, "at: 2 if: each");
    assert_eq!(proofs_of(&listing, "Load(Oop, Element)"), ["a merge", "Compare(Below)"]);
}

#[test]
fn each_outcome_of_a_comparison_of_strings_depends_on_its_branch() {
    let listing = Listing::of("optimised", "is: x before: y ^x < y", "is: 'abc' before: 'abcd'");
    for dependent in ["Load(Byte, Bits)", "= Add"] {
        assert_eq!(proofs_of(&listing, dependent).last(), Some(&"a branch"), "{listing}");
    }
}

#[test]
fn only_short_strings_are_scanned_in_line() {
    let (hash, find) = ("'primitiveStringHash'", "'primitiveIndexOfAsciiInString'");
    let methods = [
        &format!("hash: x from: y <primitive: {hash} module: 'MiscPrimitivePlugin'>")[..],
        &format!("find: x in: y from: z <primitive: {find} module: 'MiscPrimitivePlugin'>"),
        "hash: x ^self hash: x from: 0",
        "find: x ^self find: 99 in: x from: 1",
    ];
    for name in ["hash:", "find:"] {
        let statements = format!("1 to: 200 do: [:each | Sample new {name} 'abc']");
        let listing = Listing::all(&[&format!("Sample>>{name}")], &methods, &statements).pop().unwrap();
        assert!(listing.ir.contains("Scan") && listing.ir.contains(" 33"), "{listing}");
    }
}
