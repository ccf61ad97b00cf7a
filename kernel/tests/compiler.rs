//! The compiler's code for small methods, its errors, and its limits.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use simoun_kernel::compiler::{
    Bytecodes, Code, Constant, Literal, MAX_HEIGHT, MAX_NESTING, SourceKind, SyntaxError, Target, compile,
};

fn method(source: &str) -> Result<Code, SyntaxError> {
    method_in(Bytecodes::Sista, source)
}

fn method_in(bytecodes: Bytecodes, source: &str) -> Result<Code, SyntaxError> {
    let target = Target { bytecodes, instance_variables: vec!["a".into(), "b".into()], ..Target::default() };
    Ok(compile(source.as_bytes(), SourceKind::Method, &target)?.code)
}

fn refusal(source: &str) -> String {
    method(source).unwrap_err().message
}

#[test]
fn trivial_methods_are_quick() {
    let sources = ["m", "m ^true", "m ^nil", "m ^-1", "m ^2", "m ^3", "m ^b", "m: x ^b"];
    let primitives = sources.map(|source| method(source).unwrap().primitive.unwrap_or(0));
    assert_eq!(primitives, [256, 257, 259, 260, 263, 0, 265, 0]);
}

#[test]
fn a_returning_branch_needs_no_jump_over_the_other() {
    let code = method("m: x x ifTrue: [^a] ifFalse: [b := 1]").unwrap();
    assert_eq!(code.bytecodes, [64, 193, 0, 92, 81, 201, 88]);
}

#[test]
fn only_temporaries_that_change_after_capture_need_a_vector() {
    const NEW_ARRAY: u8 = 231;
    let has_vector = |source| method(source).unwrap().bytecodes[0] == NEW_ARRAY;
    assert!(!has_vector("m | t | t := 1. ^[t]"));
    assert!(has_vector("m | t | ^[t := 1]"));
    assert!(has_vector("m | t | a := [t]. t := 1"));
    assert!(has_vector("m | t | [t := 1. a := [t]] repeat"));
}

#[test]
fn inlined_blocks_share_slots() {
    let loops = "1 to: a do: [:i | | t | t := i]. ".repeat(100);
    assert_eq!(method(&format!("m {loops}")).unwrap().temporaries, 3);
}

#[test]
fn an_error_points_at_its_cause_whatever_ends_the_lines() {
    for end in ["\n", "\r", "\r\n"] {
        let error = method(&format!("\u{feff}m{end}{end}\t^'é' + ) 4{end}")).unwrap_err();
        assert_eq!(error.to_string(), "line 3, column 9: expected an expression\n\t^'é' + ) 4\n\t       ^");
    }
}

#[test]
fn errors_name_their_cause() {
    for (source, message) in [
        ("m ^'open", "this string has no end"),
        ("m: x x := 1", "cannot assign to x"),
        ("m self := 1", "cannot assign to self"),
        ("m | t t |", "the name t is already in use"),
        ("m ^[1", "expected ']'"),
        ("m ^#[256]", "expected a number from 0 to 255, or ']'"),
        ("m ^40r1", "a radix must be between 2 and 36"),
        ("m ^1s2", "scaled decimals are not supported"),
        ("m ^1e99999999999", "an exponent may be at most 1100"),
        ("m ^(a b); c", "expected a message, a period or the end"),
    ] {
        assert_eq!(refusal(source), message);
    }
}

#[test]
fn a_float_in_any_radix_may_have_many_digits() {
    let zeros = "0".repeat(2000);
    for (long, short) in [
        (format!("16r1.8{zeros}1"), "1.5"),
        (format!("2r{zeros}1.1{zeros}"), "1.5"),
        ("36r0.0e1000".into(), "0.0"),
    ] {
        let [long, short] = [&long, short].map(|number| method(&format!("m ^{number}")).unwrap().literals);
        assert_eq!(long, short);
    }
}

#[test]
fn nesting_is_allowed_up_to_its_limit() {
    for (open, close) in [("(", ")"), ("[", "]"), ("{", "}"), ("#(", ")"), ("a := ", ""), ("a or: [", "]")] {
        let nested = |depth| format!("m ^{}1{}", open.repeat(depth), close.repeat(depth));
        method(&nested(MAX_NESTING - 1)).unwrap();
        assert_eq!(refusal(&nested(100_000)), "expressions may nest at most 200 deep");
    }
    let chain = |length| format!("m ^1{}", " + 1".repeat(length));
    method(&chain(MAX_HEIGHT - 2)).unwrap();
    assert_eq!(refusal(&chain(100_000)), "an expression may chain at most 1000 messages");
}

#[test]
fn what_a_method_cannot_express_is_refused() {
    let sends = |count| (0..count).map(|index| format!("a s{index}. ")).collect::<String>();
    assert_eq!(method(&format!("m {}", sends(30_000))).unwrap().literals.len(), 30_000);
    assert!(refusal(&format!("m {}", sends(40_000))).contains("literals"));
    assert!(refusal(&format!("m a ifTrue: [{}]", sends(10_000))).contains("may span"));
    assert!(refusal(&format!("m ^{}1{}", "1 + (".repeat(60), ")".repeat(60))).contains("slots"));
    assert!(refusal(&format!("m a {}", "k: 1 ".repeat(16))).contains("arguments"));
}

#[test]
fn v3_embeds_a_block_and_has_limits_of_its_own() {
    let v3 = |source: &str| method_in(Bytecodes::V3, source);
    assert_eq!(
        v3("m: x ^[:y | | t | x + y]").unwrap().bytecodes,
        [16, 143, 17, 0, 5, 115, 17, 16, 176, 125, 124]
    );
    let sends = |count| (0..count).map(|index| format!("a s{index}. ")).collect::<String>();
    assert_eq!(v3(&format!("m [{}]", sends(256))).unwrap().literals.len(), 256);
    assert!(v3(&format!("m [{}]", sends(257))).unwrap_err().message.contains("256 literals"));
    assert!(v3(&format!("m a ifTrue: [{}]", sends(250))).unwrap_err().message.contains("1023 bytes"));
}

fn fragments() -> impl Strategy<Value = String> {
    let pieces = "a x self super nil 1 -2 16r 1.5e 'é' \" $ # #( #[ ( ) [ ] { } : | . ; ^ := + < > \
                  primitive: error: module: ifTrue: ifNotNil: to: by: do: whileTrue repeat";
    let piece = prop::sample::select(pieces.split(' ').collect::<Vec<_>>());
    prop::collection::vec((piece, prop::sample::select(&["", " "][..])), 0..14)
        .prop_map(|pieces| pieces.into_iter().flat_map(|(piece, gap)| [piece, gap]).collect())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 20_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn any_source_gives_a_method_or_a_located_error(
        source in prop_oneof![fragments().prop_map(String::into_bytes), prop::collection::vec(any::<u8>(), 0..24)]
    ) {
        for (kind, bytecodes) in [(SourceKind::Method, Bytecodes::Sista), (SourceKind::DoIt, Bytecodes::V3)] {
            match compile(&source, kind, &Target { bytecodes, ..Target::default() }) {
                Ok(method) => prop_assert!(!method.code.bytecodes.is_empty()),
                Err(error) => prop_assert!(error.line + error.column <= source.len() + 2),
            }
        }
    }

    #[test]
    fn integers_keep_their_value(value in 256..u128::MAX) {
        let magnitude = value.to_le_bytes()[..16 - value.leading_zeros() as usize / 8].to_vec();
        let expected = Literal::Constant(Constant::Integer { negative: false, magnitude });
        for source in [format!("m ^{value}"), format!("m ^16r{value:X}"), format!("m ^2r{value:b}")] {
            prop_assert_eq!(&method(&source).unwrap().literals[0], &expected);
        }
    }
}
