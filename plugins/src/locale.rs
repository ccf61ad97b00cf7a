//! LocalePlugin: the user's language and time zone, and how they write numbers, money and dates.
#![allow(unsafe_code)]

use std::env;
use std::ffi::CStr;

use simoun_image::Oop;
use simoun_vm::plugin::clock::time_zone_now;
use simoun_vm::plugin::{Answer, Failure, Plugin, Proxy, primitive};

/// A primitive that answers one of the C library's conventions.
macro_rules! convention {
    ($item:ident) => {
        primitive!(|vm: &mut Proxy, _: Oop| Ok(vm.heap_mut().new_string(&convention(libc::$item)?)))
    };
}

pub const PLUGIN: Plugin = Plugin {
    name: "LocalePlugin",
    named: &[
        ("primitiveCountry", primitive!(|_: &mut Proxy, _: Oop| Ok(language_and_country().1))),
        ("primitiveCurrencyNotation", primitive!(|_: &mut Proxy, _: Oop| Ok(currency()?.0))),
        (
            "primitiveCurrencySymbol",
            primitive!(|vm: &mut Proxy, _: Oop| Ok(vm.heap_mut().new_string(&currency()?.1))),
        ),
        ("primitiveDaylightSavings", primitive!(|_: &mut Proxy, _: Oop| Ok(time_zone_now().1))),
        ("primitiveDecimalSymbol", convention!(RADIXCHAR)),
        ("primitiveDigitGroupingSymbol", convention!(THOUSEP)),
        ("primitiveLanguage", primitive!(|_: &mut Proxy, _: Oop| Ok(language_and_country().0))),
        ("primitiveLongDateFormat", convention!(D_FMT)),
        ("primitiveMeasurementMetric", primitive!(|_: &mut Proxy, _: Oop| Ok(is_metric()))),
        ("primitiveShortDateFormat", convention!(D_FMT)),
        ("primitiveTimeFormat", convention!(T_FMT)),
        ("primitiveTimezoneOffset", primitive!(|_: &mut Proxy, _: Oop| Ok(time_zone_now().0 / 60))),
        // Other VMs on Unix answer zero too.
        ("primitiveVMOffsetToUTC", primitive!(|_: &mut Proxy, _: Oop| Ok(0))),
    ],
    numbered: &[],
};

/// From a locale such as `pt_BR.UTF-8`. The C locale is American English.
fn language_and_country() -> (String, String) {
    locale_for("LC_MESSAGES").unwrap_or(("en".into(), "US".into()))
}

fn locale_for(category: &str) -> Option<(String, String)> {
    let locale = ["LC_ALL", category, "LANG"]
        .into_iter()
        .find_map(|name| env::var(name).ok().filter(|value| !value.is_empty()));
    let parts = locale.as_deref().and_then(|locale| locale.split(['.', '@']).next()?.split_once('_'));
    parts.map(|(language, country)| (language.to_owned(), country.to_owned()))
}

/// The C locale is, as are all but those of the United States and Liberia.
fn is_metric() -> bool {
    locale_for("LC_MEASUREMENT").is_none_or(|(_, country)| !["US", "LR"].contains(&country.as_str()))
}

/// Fails if the environment names a locale that is not installed.
fn convention(item: libc::nl_item) -> Answer<Vec<u8>> {
    // SAFETY: the locale is this function's own, and its text is copied before it is freed.
    unsafe {
        let locale = libc::newlocale(libc::LC_ALL_MASK, c"".as_ptr(), std::ptr::null_mut());
        if locale.is_null() {
            return Err(Failure::NotFound);
        }
        let former = libc::uselocale(locale);
        let text = CStr::from_ptr(libc::nl_langinfo(item)).to_bytes().to_vec();
        libc::uselocale(former);
        libc::freelocale(locale);
        Ok(text)
    }
}

/// Whether the symbol goes before an amount, and the symbol.
fn currency() -> Answer<(bool, Vec<u8>)> {
    let text = convention(libc::CRNCYSTR)?;
    let (&place, symbol) = text.split_first().ok_or(Failure::NotFound)?;
    Ok((place == b'-', symbol.to_vec()))
}
