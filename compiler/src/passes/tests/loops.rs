//! Random loops that count, compare and index, with numbers at the edges of what a word holds.

use fastrand::Rng;

use super::*;

const LARGEST: i64 = (1 << 60) - 1;
const INTEGERS: [Input; 7] = [
    Input::Integer(0),
    Input::Integer(1),
    Input::Integer(4),
    Input::Integer(5),
    Input::Integer(-2),
    Input::Integer(LARGEST - 1),
    Input::Integer(-LARGEST),
];
/// Each is a multiple of eight, and so keeps a tag.
const STEPS: [i64; 8] = [8, 8, 8, -8, -8, 16, 1 << 62, -(1 << 62)];

/// The loop has a second counter, which ends it after six turns. `v3` is an Array of four, and `v5` its size.
fn random_loop(random: &mut Rng) -> String {
    let pick = |random: &mut Rng, names: &[String]| names[random.usize(..names.len())].clone();
    let relation = |random: &mut Rng| ["Less", "LessOrEqual"][random.usize(..2)];
    let mut integers: Vec<String> = ["v0", "v1", "v5", "1", "9", "33"].map(String::from).into();
    let (first, limit, step) =
        (pick(random, &integers), pick(random, &integers), STEPS[random.usize(..STEPS.len())]);
    let test =
        if (step > 0) == (random.u8(..8) > 0) { format!("v10 {limit}") } else { format!("{limit} v10") };
    integers.extend(["v10"; 6].map(String::from));
    let mut body = String::new();
    for name in (20..).step_by(10).take(random.usize(1..6)) {
        let (a, b) = (pick(random, &integers), pick(random, &integers));
        let ([v, w, x, y, z], state) =
            ([0, 1, 2, 3, 4].map(|it| format!("v{}", name + it)), format!("  at {name} [v10 {a}]"));
        let lines = match random.u8(..7) {
            0 => format!("{v} = Checked(Add) {a} {}{state}", STEPS[random.usize(..STEPS.len())]),
            1 => format!("{w} = Add {b} -1\n{v} = Checked({}) {a} {w}{state}", ["Add", "Subtract"][random.usize(..2)]),
            2 => format!("{w} = Add {a} -1\n{x} = ShiftRight {b} 3\n{y} = Checked(Multiply) {w} {x}{state}\n{v} = Add {y} 1"),
            3 => format!("Guard Compare({}) else WrongClass: {a} {b}{state}\n{v} = Add {a} 0", relation(random)),
            4 => format!(
                "{w} = ShiftRight {a} 3\n{x} = Add {w} -1\n{y} = Guard Compare(Below) else WrongClass: {x} v4{state}
                {z} = ShiftLeft {w} 3\n{v} = Load(Oop, Element) v3 {z}  given {y}"
            ),
            _ => format!(
                "{w} = Add {a} -9\n{x} = Guard Compare(Below) else WrongClass: {w} v6{state}
                {y} = Add {a} -1\n{v} = Load(Oop, Element) v3 {y}  given {x}"
            ),
        };
        body += &format!("{lines}\nPoll  at {name} [{v}]\n");
        integers.push(v);
    }
    format!(
        "b0:
            v0 = Parameter(0)
            v1 = Parameter(1)
            v2 = Allocate of class 51 9 17 33 41
            v8 = Send v2  at 0 []
            v7 = Xor v2 8
            v3 = Xor v7 8
            v4 = ElementCount(3) v3  given -
            v6 = ShiftLeft v4 3
            v5 = Add v6 1
            LoopEntry  at 1 [v0 v1]
            Jump b1
        b1: from b0 b2
            v10 = Phi {first} v12
            v11 = Phi 1 v13
            Branch(Compare({})) {test} b2 b3
        b2:
            {body}
            v12 = Checked(Add) v10 {step}  at 2 [v10]
            v13 = Add v11 8
            Guard Compare(Less) else Interpreted: v13 49  at 3 [v12]
            Jump b1
        b3:
            Return v10",
        relation(random)
    )
}

#[test]
fn random_loops_keep_their_meaning_and_lose_checks() {
    let checks_in_loop = |graph: &Graph| {
        graph[Block(2)]
            .nodes
            .iter()
            .filter(|&&value| graph[value].op.effect() == crate::ir::Effect::Checks)
            .count()
    };
    let (mut before, mut after) = (0, 0);
    for seed in 0..1000 {
        let text = random_loop(&mut Rng::with_seed(seed));
        let [original, mut changed] = [(); 2].map(|()| Graph::parse(&text, Dialect::SPUR_64));
        // A prediction that fails leaves before the loop has shown anything.
        changed.without.extend((seed % 2 == 0).then_some(Technique::Hoisting));
        assert_eq!(optimise(&mut changed), Ok(()), "{text}");
        if let Some(difference) = difference(&original, &changed, &INTEGERS) {
            panic!("{text}\n{}{difference}", listing(&mut changed));
        }
        (before, after) = (before + checks_in_loop(&original), after + checks_in_loop(&changed));
    }
    assert!(4 * after < 3 * before, "{after} of {before} checks are left");
}
