//! What an image can ask about its user's language, conventions and time zone.

mod support;

use support::{Running, Scratch};

const CONVENTIONS: &str = "({nil language. nil country. nil decimalSymbol. nil digitGroupingSymbol.
    nil currencySymbol. nil currencyNotation. nil shortDateFormat. nil timeFormat}
    collect: [:each | each class == String ifTrue: [String fromUtf8Bytes: each] ifFalse: [each]]) say!";

fn expect_conventions(scratch: &Scratch, locale: &str, expected: &str) {
    let mut command = scratch.script(&["--headless"], "LocalePlugin", CONVENTIONS);
    Running::start(command.env("LOCPATH", scratch.folder()).env("LC_ALL", locale)).expect(&[expected]);
}

#[test]
fn the_plain_locale_is_american_and_a_missing_one_gives_only_its_name() {
    expect_conventions(&Scratch::new(), "C", "#('en' 'US' '.' '' '' true '%m/%d/%y' '%H:%M:%S')");
    expect_conventions(&Scratch::new(), "xx_YY.UTF-8", &format!("#('xx' 'YY'{})", " #failed".repeat(6)));
}

#[test]
#[ignore = "needs Debian's locales"]
fn an_installed_locale_gives_its_conventions() {
    let scratch = Scratch::new();
    scratch.shell("localedef -i de_DE -f UTF-8 ./de_DE.UTF-8").exits(0);
    expect_conventions(&scratch, "de_DE.UTF-8", "#('de' 'DE' ',' '.' '€' false '%d.%m.%Y' '%T')");
}

#[test]
fn measures_are_metric_outside_the_united_states() {
    let scratch = Scratch::new();
    for (locale, is_metric) in [("en_US.UTF-8", "false"), ("en_GB.UTF-8", "true"), ("C", "true")] {
        let mut command = scratch.script(&["--headless"], "LocalePlugin", "nil measurementMetric say!");
        Running::start(command.env_remove("LC_ALL").env("LC_MEASUREMENT", locale)).expect(&[is_metric]);
    }
}

#[test]
fn the_time_zone_is_in_minutes_east() {
    let scratch = Scratch::new();
    let mut command =
        scratch.script(&["--headless"], "LocalePlugin", "{nil timezoneOffset. nil daylightSavings} say!");
    Running::start(command.env("TZ", "IST-5:30")).expect(&["#(330 false)"]);
}
