//! Child processes, pipes, signals and locks, through the primitives that OSProcess calls.

mod support;

use support::{Running, Scratch};

fn start(scratch: &Scratch, script: &str) -> Running {
    let script = [include_str!("host/processes.st"), script, "!"].concat();
    let modules = "UnixOSProcessPlugin AioPlugin FilePlugin";
    let mut command = scratch.script(&["--headless"], modules, &script);
    Running::start(command.env("INHERITED", "yes").env("DROPPED", "no"))
}

#[track_caller]
fn expect(script: &str, lines: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    start(&scratch, script).expect(lines);
    scratch
}

#[test]
fn a_child_gets_its_arguments_variables_and_folder_and_gives_its_status() {
    expect(
        r#"nil putEnv: 'ADDED=a=b'; unsetEnv: 'DROPPED'.
        {nil environmentAtSymbol: 'ADDED'. nil environmentAtSymbol: 'DROPPED'} say.
        (nil outputOf: [:it | nil shell: 'printf %s "$INHERITED $ADDED $DROPPED"; exit 3' streams: it]) say.
        (nil outputOf: [:it | nil spawn: #('/bin/sh' '-c' 'printf %s "$0 $ONLY$ADDED $PWD"' 'a  b')
            streams: it environment: #('ONLY=1') in: '/']) say"#,
        &["#('a=b' #failed)", "#('yes a=b ' 768)", "#('a  b 1 /' 0)"],
    );
}

#[test]
fn a_program_that_cannot_start_is_a_child_that_says_why() {
    expect(
        "| ended | ended := nil outputOf: [:it | nil spawn: #('sh') streams: it environment: nil in: nil].
        {ended first copyFrom: 1 to: 16. ended last // 256} say",
        &["#('sh: No such file' 255)"],
    );
}

/// Neither process could finish if the other's wait stopped it.
#[test]
fn one_process_fills_a_child_while_another_drains_it() {
    expect(
        "| in out child text | in := nil createPipe. out := nil createPipe.
        text := String new: 3000000. 1 to: text size do: [:i | text at: i put: (Character value: i \\\\ 251)].
        child := nil shell: 'exec cat' streams: {in first. out last. nil}.
        nil fileClose: in first; fileClose: out last.
        [in last write: text. nil fileClose: in last] fork.
        {out first readAll = text. child exitStatus} say",
        &["#(true 0)"],
    );
}

#[test]
fn a_pipe_that_does_not_block_signals_when_there_is_more() {
    expect(
        "| pipe ready number await | pipe := nil createPipe. ready := Semaphore new.
        nil sQFileSetNonBlocking: pipe first.
        number := nil oSFileHandle: pipe first.
        nil aioEnable: number with: ready register with: true.
        await := [nil aioHandle: number with: false with: true with: false. ready wait].
        {pipe first readSome. nil fileAtEnd: pipe first. nil testEndOfFileFlag: pipe first} say.
        [pipe last write: 'ab'] fork. await value.
        nil fileRead: pipe first with: (String new: 1) with: 1 with: 1.
        await value. pipe first readSome say.
        [nil fileClose: pipe last] fork. await value.
        {nil testEndOfFileFlag: pipe first. pipe first readSome. nil testEndOfFileFlag: pipe first} say",
        &["#('' false false)", "'b'", "#(false '' true)"],
    );
}

#[test]
fn signals_reach_semaphores_in_place_of_the_vm() {
    expect(
        "| ended asked child | ended := Semaphore new. asked := Semaphore new.
        nil forwardSignalToSemaphore: nil sigChldNumber with: ended register.
        nil forwardSignalToSemaphore: nil sigTermNumber with: asked register.
        nil sendSigtermTo: nil getPid. asked wait.
        child := nil shell: 'exec sleep 60' streams: #(nil nil nil).
        {nil reapChildProcess: child. nil canReceiveSignals: child. nil sendSigtermTo: child} say.
        ended wait. (nil reapChildProcess: child) last say.
        ({15. 15. 11} collect: [:it | (nil forwardSignalToSemaphore: it with: (it = 11 ifTrue: [1])) == #failed]) say",
        &["#(nil true 0)", "15", "#(false true true)"],
    );
}

#[test]
fn a_file_is_shared_with_a_child_and_can_stand_in_for_stdout() {
    let scratch = expect(
        "| log saved | log := nil fileOpen: 'log' with: true.
        log write: 'a'. (nil shell: 'printf b' streams: {nil. log. nil}) exitStatus. log write: 'c'.
        saved := nil dup: 1. nil dupTo: (nil unixFileNumber: log) with: 1.
        7 say. nil dupTo: saved with: 1. log write: 'd'.
        {nil unixFileClose: saved. nil unixFileClose: saved} say",
        &["#(0 -1)"],
    );
    assert_eq!(std::fs::read_to_string(scratch.folder().join("log")).unwrap(), "abc7\nd");
}

#[test]
fn a_lock_keeps_another_vm_out_of_its_region_only() {
    let scratch = Scratch::new();
    let run = |script: &str| {
        let script = format!("| file | file := nil fileOpen: 'shared' with: true. {script}!");
        Running::start(&mut scratch.script(&["--headless"], "UnixOSProcessPlugin FilePlugin", &script))
    };
    let holder =
        run("(nil lockFileRegion: file with: 2 with: 3 with: true) say. (Delay forSeconds: 600) wait");
    holder.expect(&["0"]);
    run("((nil testLockableFileRegion: file with: 0 with: 9 with: false) copyFrom: 1 to: 2) say.
        {nil lockFileRegion: file with: 4 with: 1 with: true. nil lockFileRegion: file with: 5 with: 1 with: true} say")
    .expect(&[&format!("#(false {})", holder.id()), "#(-1 0)"]);
}

#[test]
fn a_child_that_is_not_to_outlive_the_vm_is_signalled() {
    let script = "| child | child := nil shell: 'trap \"echo > ended; exit\" TERM; echo ready > flag; for i in $(seq 600); do sleep 0.1; done'
            streams: #(nil nil nil).
        [(nil fileOpen: 'flag' with: false) == #failed] whileTrue: [(Delay forMilliseconds: 5) wait].
        nil killOnExit: {child} with: nil. Smalltalk quitPrimitive: 0";
    let scratch = Scratch::new();
    start(&scratch, script).finish().exits(0);
    scratch.shell("until [ -e ended ]; do sleep 0.1; done").exits(0);
}

#[test]
fn the_sandbox_allows_no_child() {
    expect(
        "nil disableFileAccess. {nil shell: 'true' streams: #(nil nil nil). nil canReceiveSignals: nil getPid} say",
        &["#(#failed false)"],
    );
}
