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
fn a_semaphore_is_signalled_while_there_is_input() {
    expect(
        "| pipe ready index | pipe := nil createPipe. index := (ready := Semaphore new) register.
        nil waitForDataWithSemaphore: pipe first with: index.
        [#writing say. pipe last write: 'ab'] forkAt: 20. ready wait.
        nil fileRead: pipe first with: (String new: 1) with: 1 with: 1.
        nil waitForDataWithSemaphore: pipe first with: index. ready wait. pipe first readSome say",
        &["#writing", "'b'"],
    );
}

/// A program that is started through C, as by Pharo's LibC, inherits these.
#[test]
#[cfg(target_os = "linux")]
fn the_vm_ignores_no_broken_pipe_and_leaves_no_descriptor_to_be_inherited() {
    use std::path::Path;

    let scratch = Scratch::new();
    let vm = start(
        &scratch,
        "nil createPipe; fileOpen: 'file' with: true. #ready say. (Delay forSeconds: 600) wait",
    );
    vm.expect(&["#ready"]);
    let field = |file: &Path, name: &str, radix| {
        let text = std::fs::read_to_string(file).ok()?;
        u64::from_str_radix(text.lines().find_map(|line| line.strip_prefix(name))?.trim(), radix).ok()
    };
    let (process, sigpipe, close_on_exec) =
        (Path::new("/proc").join(vm.id().to_string()), 1 << 12, 0o2000000);
    assert_eq!(field(&process.join("status"), "SigIgn:", 16).unwrap() & sigpipe, 0);
    // Whoever runs the tests may have passed some on.
    let inheritable = |process: &Path| {
        let descriptors = process.join("fdinfo").read_dir().unwrap().map(|entry| entry.unwrap().path());
        descriptors
            .filter(|file| field(file, "flags:", 8).is_some_and(|flags| flags & close_on_exec == 0))
            .count()
    };
    assert_eq!(inheritable(&process), inheritable("/proc/self".as_ref()));
}

/// Pharo's OSSubprocess takes the `FILE *` out of a handle so.
#[test]
#[cfg(all(feature = "ffi", target_os = "linux"))]
fn c_code_and_the_image_share_streams_and_descriptors() {
    let script = "| int call stream file pipe | int := #(16r7040004).
        call := [:name :types :arguments |
            (ExternalFunction new name: name module: '' types: {int}, types) calloutWithArgs: arguments].
        stream := [:name :handle | call value: name value: #((16r8040008)) value: {handle unsignedInt64At: 9}].
        (file := nil fileOpen: 'file' with: true) write: 'text'.
        {(stream value: 'fileno' value: file) = (nil unixFileNumber: file). stream value: 'feof' value: file.
            file readSome. stream value: 'feof' value: file} say.
        nil fileSetPosition: file with: 0. (stream value: 'feof' value: file) say.
        (stream value: 'fileno' value: nil fileStdioHandles last) say.
        call value: 'pipe' value: #((16r60008)) value: {pipe := ByteArray new: 8}.
        pipe := #(1 5) collect: [:at | nil connectToFileDescriptor: (pipe signedInt32At: at) with: at = 5].
        pipe last write: 'piped'. nil fileClose: pipe last.
        {pipe first readAll. nil connectToFile: (file copyFrom: 9 to: 16) with: true} say!";
    let scratch = Scratch::new();
    let script = [include_str!("host/external.st"), include_str!("host/processes.st"), script].concat();
    let modules = "UnixOSProcessPlugin FilePlugin SqueakFFIPrims";
    Running::start(&mut scratch.script(&["--headless"], modules, &script)).expect(&[
        "#(true 0 '' 1)",
        "0",
        "2",
        "#('piped' #failed)",
    ]);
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

/// Each compiles methods of its own at the same addresses, and is woken by its own timer and signals.
#[test]
fn a_copy_of_the_vm_and_its_parent_both_run_on() {
    expect(
        "| sum ended asked children file |
        sum := [:block | (1 to: 300000) inject: 0 into: [:all :each | all + (block value: each)]].
        sum value: [:each | each].
        ended := Semaphore new. asked := Semaphore new.
        nil forwardSignalToSemaphore: nil sigChldNumber with: ended register.
        nil forwardSignalToSemaphore: nil sigUsr1Number with: asked register.
        (file := nil fileOpen: 'log' with: true) write: 'once'.
        children := (1 to: 8) collect: [:i | | child spinner |
            (child := nil forkSqueak) = 0 ifTrue: [
                spinner := [[true] whileTrue] forkAt: 10. (Delay forMilliseconds: 5) wait. spinner terminate.
                asked wait.
                Smalltalk quitPrimitive: (sum value: [:each | each * i]) // 45000150000].
            nil sendSigusr1To: child. child].
        (sum value: [:each | each \\\\ 2]) say. ended wait.
        (children collect: [:child | child exitStatus // 256]) say.
        {nil fileSize: file. asked excessSignals} say",
        &["150000", "#(1 2 3 4 5 6 7 8)", "#(4 0)"],
    );
}

#[test]
fn a_copy_reads_on_forks_again_and_ends_when_it_is_told_to() {
    expect(
        "| down up done child | down := nil createPipe. up := nil createPipe. done := Semaphore new.
        [:reader | Processor yield.
            (child := nil forkSqueak) = 0 ifTrue: [
                done wait.
                (child := nil forkSqueak) = 0 ifTrue: [Smalltalk quitPrimitive: 3].
                up last write: (child exitStatus // 256) printString. (Delay forSeconds: 600) wait].
            reader terminate] value: [down first readSome. done signal] fork.
        down last write: 'a'. up first readSome say.
        nil sendSigtermTo: child. (child exitStatus // 256) say",
        &["'3'", "143"],
    );
}

#[test]
fn temporary_names_are_filled_in() {
    let scratch = expect(
        "| file folder | file := 'fileXXXXXX' copy. folder := 'folderXXXXXX' copy.
        nil fileClose: ((nil mkstemp: file) write: 'text'; yourself). nil mkdtemp: folder.
        {nil mktemp: 'short' copy. (nil mktemp: 'XXXXXX' copy) = 'XXXXXX'} say",
        &["#(#failed false)"],
    );
    scratch.shell("stat -c %a file?????? folder??????; cat file??????; echo").prints("600\n700\ntext");
}

#[test]
fn the_sandbox_allows_no_child() {
    expect(
        "nil disableFileAccess. {nil shell: 'true' streams: #(nil nil nil). nil canReceiveSignals: nil getPid. nil forkSqueak} say",
        &["#(#failed false #failed)"],
    );
}
