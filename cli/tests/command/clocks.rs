//! The local clock.

use std::time::SystemTime;

use crate::support::Scratch;

const DAY: u64 = 24 * 3600;

#[test]
fn the_local_clock_follows_a_change_to_summer_time() {
    let soon = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() + 3;
    // Every fourth year from 1972 to 2096 is a leap year.
    let in_cycle = (soon / DAY - 2 * 365) % (4 * 365 + 1);
    let day = if in_cycle < 366 { in_cycle } else { (in_cycle - 366) % 365 };
    let time = format!("{}:{}:{}", soon % DAY / 3600, soon % 3600 / 60, soon % 60);
    let scratch = Scratch::new();
    scratch.write(
        "wait.st",
        format!(
            "!Object methodsFor: 'checks'! utc <primitive: 240>! local <primitive: 241>! seconds <primitive: 137>! !
            [nil utc // 1000000 - 2177452800 < {soon}] whileTrue: [nil local. (Delay forMilliseconds: 50) wait].
            {{nil local - nil utc / 3600000000. nil seconds - (nil utc / 1000000) / 3600}} collect: [:hours | hours rounded]"
        ),
    );
    scratch.shell(&format!("TZ='AAA0BBB,{day}/{time},{day}/48' \"$0\" eval -f wait.st")).prints("#(1 1)");
}
