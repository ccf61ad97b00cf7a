//! FloatMathPlugin: functions that give the same bits on every host, because they do not use its C library.

use simoun_vm::plugin::{Answer, Failure, Plugin, Proxy, primitive};

macro_rules! unary {
    ($function:expr) => {
        primitive!(|_: &mut Proxy, x: f64| unless_nan($function(x)))
    };
}

macro_rules! binary {
    ($function:expr) => {
        primitive!(|_: &mut Proxy, x: f64, y: f64| unless_nan($function(x, y)))
    };
}

pub const PLUGIN: Plugin = Plugin {
    name: "FloatMathPlugin",
    named: &[
        ("primitiveArcCos", unary!(libm::acos)),
        ("primitiveArcCosH", unary!(libm::acosh)),
        ("primitiveArcSin", unary!(libm::asin)),
        ("primitiveArcSinH", unary!(libm::asinh)),
        ("primitiveArcTan", unary!(libm::atan)),
        ("primitiveArcTan2", binary!(libm::atan2)),
        ("primitiveArcTanH", unary!(libm::atanh)),
        ("primitiveCos", unary!(libm::cos)),
        ("primitiveCosH", unary!(libm::cosh)),
        ("primitiveExp", unary!(libm::exp)),
        ("primitiveFMod", binary!(libm::fmod)),
        ("primitiveFractionalPart", unary!(fractional_part)),
        ("primitiveHypot", binary!(libm::hypot)),
        ("primitiveLog10", unary!(libm::log10)),
        ("primitiveLogN", unary!(libm::log)),
        ("primitiveRaisedToPower", binary!(libm::pow)),
        ("primitiveSin", unary!(libm::sin)),
        ("primitiveSinH", unary!(libm::sinh)),
        ("primitiveSqrt", unary!(libm::sqrt)),
        ("primitiveTan", unary!(libm::tan)),
        ("primitiveTanH", unary!(libm::tanh)),
        ("primitiveTimesTwoPower", primitive!(times_two_power)),
    ],
    numbered: &[],
};

/// The image decides whether that is an error.
fn unless_nan(result: f64) -> Answer<f64> {
    if result.is_nan() { Err(Failure::Generic) } else { Ok(result) }
}

fn fractional_part(x: f64) -> f64 {
    libm::modf(x).0
}

fn times_two_power(_: &mut Proxy, x: f64, power: i64) -> Answer<f64> {
    unless_nan(libm::ldexp(x, power.clamp(i16::MIN.into(), i16::MAX.into()) as i32))
}
