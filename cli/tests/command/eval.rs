//! `simoun eval`, in the built-in image and through the driver that `--image` uses.

use crate::support::{Outcome, Scratch, built_in_image};

pub const COUNTER: &str = "\"A class, then its use.\"!
Object subclass: #Counter
\tinstanceVariableNames: 'count'
\tclassVariableNames: '' poolDictionaries: '' category: 'Examples'!

!Counter methodsFor: 'counting'!
initialize
\tcount := 'two
lines!!' size!

next
\t^count := count + 1! !

Counter new next; next
";

/// What holds in every image. `eval` runs `simoun eval` with more arguments and some input.
pub fn behaves(scratch: &Scratch, eval: &dyn Fn(&[&str], &str) -> Outcome) {
    eval(&["3 + 4"], "").prints("7");
    eval(&["-3 + 1"], "").prints("-2");
    eval(&["{'olé!'. $!. 2 raisedTo: 70}"], "").prints("#('olé!' $! 1180591620717411303424)");
    eval(&["-"], "| a |\na := 6.\na * 7\n").prints("42");
    eval(&["Transcript show: 'first'; newLine. (Delay forMilliseconds: 5) wait. #last"], "")
        .prints("first\n#last");
    eval(&["Warning signal: 'mind'. 1"], "").prints("1").complains("mind");
    eval(&["Smalltalk quitPrimitive: 7"], "").exits(7);
    eval(&["-f", "absent.st"], "").refuses("absent.st");

    let spaced = format!("\n\n{}\n\n", COUNTER.replace("!\n\n", "!\n\n \n"));
    for script in
        [COUNTER.replace('\n', "\r\n"), COUNTER.replace('\n', "\r"), format!("\u{feff}{COUNTER}"), spaced]
    {
        scratch.write("counter.st", script);
        eval(&["-f", "counter.st"], "").prints("12");
    }

    let failure = eval(&["#(1) do: [:each | each foo]"], "");
    failure.exits(1).complains("MessageNotUnderstood: SmallInteger>>foo").complains(">>do:");
    assert_eq!(failure.stdout, "");
    eval(&["[1 / 0] fork. Semaphore new wait"], "").exits(1).complains("ZeroDivide");
    eval(&["thisContext class compile: 'printString ^self zork'. 3 foo"], "").exits(1).complains(">>foo");
    eval(&["Processor activeProcess terminate"], "").exits(1).complains("terminated");
    eval(&["1.\n'é' + ) 4"], "").exits(1).complains("line 2, column 7").complains("\n'é' + ) 4\n      ^\n");
    eval(&["-f", "-"], &COUNTER.replace("count + 1", "count + )")).exits(1).complains("line 12, column 20");
}

#[test]
fn in_the_built_in_image() {
    let scratch = Scratch::new();
    behaves(&scratch, &|arguments, input| scratch.feed(&[&["eval"], arguments].concat(), input));
}

#[test]
fn in_an_image_file_which_is_left_unchanged() {
    let scratch = Scratch::with_image();
    let eval = |arguments: &[&str], input: &str| {
        scratch.feed(&[&["eval", "--image", "my.image"], arguments].concat(), input)
    };
    behaves(&scratch, &eval);
    eval(&["Smalltalk snapshot"], "").exits(1).complains("leave an image unchanged");
    assert!(scratch.read("my.image") == built_in_image());

    scratch.write("my.changes", "old");
    let append = "(FileStream fileNamed: 'my.changes') setToEnd; nextPutAll: ' new'; close.
        FileStream contentsOf: './my.changes'";
    eval(&[append], "").prints("'old new'");
    assert_eq!(scratch.read("my.changes"), b"old");
}

#[test]
fn an_image_without_a_compiler_is_refused() {
    let scratch = Scratch::new();
    scratch.run(&["eval", "Smalltalk removeKey: #Compiler. Smalltalk saveAs: 'bare.image'"]).exits(0);
    scratch.run(&["eval", "--image", "bare.image", "1"]).refuses("no compiler");
}
