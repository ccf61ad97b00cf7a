//! A VM that is left running: answers stay right, and memory and code stay level.

mod support;

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use support::{PATIENCE, Running, Scratch};

/// Keeps an echo going until it is told to stop or the image has quit. Answers how many came back.
fn chatter(port: u16, is_done: &AtomicBool) -> u64 {
    let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    let mut echoes = 0u64;
    while !is_done.load(Ordering::Relaxed) {
        let mut answer = [0; 8];
        if stream.write_all(&echoes.to_le_bytes()).and_then(|()| stream.read_exact(&mut answer)).is_err() {
            break;
        }
        assert_eq!(answer, echoes.to_le_bytes());
        echoes += 1;
        thread::sleep(Duration::from_millis(5));
    }
    echoes
}

fn resident_kilobytes(vm: &Running) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", vm.id())).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
    line.trim().trim_end_matches(" kB").parse().unwrap()
}

/// Unlike the clock, this does not count the time that other programs take.
fn processor_seconds(vm: &Running) -> f64 {
    let threads = std::fs::read_dir(format!("/proc/{}/task", vm.id())).unwrap();
    let statistics =
        threads.filter_map(|thread| std::fs::read_to_string(thread.ok()?.path().join("schedstat")).ok());
    statistics.map(|line| line.split(' ').next().unwrap().parse::<f64>().unwrap() / 1e9).sum()
}

fn last(seconds: u64, reports: usize) {
    let scratch = Scratch::new();
    let work = concat!(include_str!("host/sockets.st"), include_str!("host/lasting.st"));
    // It waits at the end, so that it can still be measured.
    let script = format!("{work}Churn new runFor: {seconds} reports: {reports}. Semaphore new wait!");
    let vm = Running::start(&mut scratch.script(&["--headless"], "SocketPlugin", &script));
    let (port, is_done) = (vm.line().parse().unwrap(), AtomicBool::new(false));
    let sizes = thread::scope(|scope| {
        let client = scope.spawn(|| chatter(port, &is_done));
        let mut used = processor_seconds(&vm);
        let report = |_| {
            let [rounds, heap, code] = [(); 3].map(|()| vm.line().parse::<u64>().unwrap());
            let resident = resident_kilobytes(&vm);
            let before = std::mem::replace(&mut used, processor_seconds(&vm));
            let speed = rounds as f64 / (used - before);
            println!(
                "{speed:.0} rounds a processor second, {heap} bytes of objects, {code} pieces of code, {resident} KB resident"
            );
            [heap, code, resident]
        };
        let sizes: Vec<_> = (0..reports).map(report).collect();
        is_done.store(true, Ordering::Relaxed);
        assert!(client.join().unwrap() > 0);
        sizes
    });
    let (early, late) = sizes.split_at(reports / 2);
    for (index, what) in ["objects", "code", "resident memory"].into_iter().enumerate() {
        let most = |sizes: &[[u64; 3]]| sizes.iter().map(|each| each[index]).max().unwrap();
        assert!(most(late) <= most(early) * 3 / 2, "{what} grew: {sizes:?}");
    }
}

#[test]
fn mixed_work_stays_level() {
    last(6, 6);
}

#[test]
#[ignore = "takes twenty minutes"]
fn mixed_work_stays_level_for_twenty_minutes() {
    last(20 * 60, 20);
}
