//! Text in the built-in image: characters inside, UTF-8 outside, and names that are mistaken.

use crate::support::{Scratch, simoun};

#[test]
fn strings_hold_characters() {
    for (expression, value) in [
        ("{'Zoë' size. 'Zoë' reversed. 'Zoë' last. 'Zoë' asUppercase}", "#(3 'ëoZ' $ë 'ZOË')"),
        ("{'日本😀' size. '日本😀' reversed. 'Привет' asUppercase. 'ΣΑ' asLowercase}", "#(3 '😀本日' 'ПРИВЕТ' 'σα')"),
        ("{'a', 'ж'. 'ж', 'a'. 'abc' copy at: 2 put: $€; yourself. String with: $ж}", "#('aж' 'жa' 'a€c' 'ж')"),
        ("{'жa' allButFirst = 'a'. 'é' < 'ж'. 'aжb' findString: 'жb'. 'ab' findString: 'ж'}", "#(true true 2 0)"),
        ("| wide | wide := 'жé' copy. wide at: 1 put: $a. {wide = 'aé'. wide hash = 'aé' hash. wide asSymbol == #aé}", "#(true true true)"),
        ("{#日本 == ('日', '本') asSymbol. #größe size. #日本. #'→'}", "#(true 5 #日本 #'→')"),
        ("'é日ßЖ×→7' asArray collect: [:each | each isLetter]", "#(true true true true false false false)"),
        ("{'é€' asUtf8Bytes. #[195 169] asString}", "#(#[195 169 226 130 172] 'é')"),
        ("Object subclass: #Größe instanceVariableNames: 'длина' classVariableNames: '' poolDictionaries: '' category: ''.
          Größe compile: 'мера: é длина := é. ^длина'. {Größe new мера: 3. Größe}", "#(3 Größe)"),
    ] {
        simoun(&["eval", expression]).prints(value);
        Scratch::new().feed(&["repl"], &expression.replace('\n', " ")).prints(value);
    }
}

#[test]
fn files_and_their_names_are_utf8() {
    let scratch = Scratch::new();
    let script = "| file |
        (FileStream fileNamed: '日é.txt') nextPutAll: 'é日'; nextPut: $😀; close.
        file := FileStream readOnlyFileNamed: '日é.txt'.
        {file next. file peek. file position. file upToEnd. Smalltalk saveAs: 'é日.image'}";
    scratch.run(&["eval", script]).prints("#($é $日 2 '日😀' false)");
    assert_eq!(scratch.read("日é.txt"), "é日😀".as_bytes());
    scratch.run(&["eval", "--image", "é日.image", "Smalltalk imageName last: 8"]).prints("'é日.image'");
}

#[test]
fn any_bytes_pass_through_and_valid_ones_decode_as_in_rust() {
    let pieces: [&[u8]; 12] = [
        b"a",
        b"\xC3\xA9",
        b"\xE6\x97\xA5",
        b"\xF0\x9F\x98\x80",
        b"\xC0\x80",
        b"\xED\xB2\x80",
        b"\xF4\x90\x80\x80",
        b"\xE0\x80",
        b"\x80",
        b"\xE6",
        b"\xF0\x9F",
        b"\xFF",
    ];
    let mut random = fastrand::Rng::with_seed(8);
    let bytes: Vec<u8> = (0..40_000).flat_map(|_| random.choice(pieces).unwrap()).copied().collect();
    let size: usize =
        bytes.utf8_chunks().map(|chunk| chunk.valid().chars().count() + chunk.invalid().len()).sum();
    let scratch = Scratch::new();
    scratch.write("in", &bytes);
    let script = "| text file |
        text := FileStream contentsOf: 'in'.
        (FileStream fileNamed: 'out') nextPutAll: text; close.
        file := FileStream readOnlyFileNamed: 'in'.
        {text size. text allSatisfy: [:each | each = file next]. (Compiler evaluate: text printString) = text}";
    scratch.run(&["eval", script]).prints(&format!("#({size} true true)"));
    assert!(scratch.read("out") == bytes);
}

#[test]
fn a_character_that_belongs_in_no_name_is_reported() {
    for (source, report) in [
        ("1.\n3\u{a0}+ 4", "line 2, column 2: unexpected character U+00A0 (a no-break space)"),
        ("Object\u{a0}new", "line 1, column 7: unexpected character U+00A0"),
        ("#at\u{200b}x", "line 1, column 4: unexpected character U+200B (an invisible character)"),
        ("nil is\u{200d}Nil", "column 7: unexpected character U+200D (an invisible character)"),
        ("3\u{3000}+ 4", "U+3000 (a space)"),
        ("“hi”", "column 1: unexpected character U+201C (“)"),
    ] {
        simoun(&["eval", source]).exits(1).complains(report);
    }
    simoun(&["eval", "'\u{a0}' size \"\u{a0}\" + $\u{a0} value"]).prints("161");
}

#[test]
fn reading_an_undefined_name_is_an_error_that_says_where() {
    simoun(&["eval", "1.\n'é', Ordered new"]).exits(1).complains("line 2, column 6: Ordered is not defined");
    let method = "1!\r\n!Object methodsFor: 'x'!\r\nlate\r\n\t^Later! !\r\n";
    simoun(&["eval", &format!("{method}nil late")])
        .exits(1)
        .complains("line 4, column 3: Later")
        .complains(">>late");
    for (statements, value) in [
        ("Smalltalk at: #Later put: 3. nil late", "3"),
        ("Smalltalk at: #Later put: nil. nil late", "nil"),
        ("Later := nil. nil late", "nil"),
        ("Later ifNil: [Later := 4]. nil late", "4"),
        ("{Later isNil. Later notNil. Later == nil}", "#(true false true)"),
        ("[nil late] on: UndefinedVariable do: [:error | error resume: 5]", "5"),
    ] {
        simoun(&["eval", &format!("{method}{statements}")]).prints(value);
    }
}
