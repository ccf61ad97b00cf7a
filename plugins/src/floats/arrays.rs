//! FloatArrayPlugin and Float64ArrayPlugin. Both reckon in double precision and round on storing.

use bytemuck::Pod;
use simoun_image::Oop;
use simoun_vm::plugin::{Answer, Failure, Plugin, Proxy, primitive};

use crate::objects::{Real, elements, elements_mut, elements_mut_and_others, overwrite, require};
use crate::simd::vectorised;

/// The two plugins differ in their element, and in how they name the operations between arrays.
macro_rules! float_array_plugin {
    ($array:literal, $element:ty, $other_name:literal, $other:ty) => {
        Plugin {
            name: concat!($array, "Plugin"),
            named: &[
                ("primitiveAt", primitive!(at::<$element>)),
                ("primitiveAtPut", primitive!(at_put::<$element>)),
                (
                    concat!("primitiveAdd", $array),
                    primitive!(|vm: &mut Proxy, a: Oop, b: Oop| combine::<$element>(vm, a, b, |x, y| x + y)),
                ),
                (
                    concat!("primitiveSub", $array),
                    primitive!(|vm: &mut Proxy, a: Oop, b: Oop| combine::<$element>(vm, a, b, |x, y| x - y)),
                ),
                (
                    concat!("primitiveMul", $array),
                    primitive!(|vm: &mut Proxy, a: Oop, b: Oop| combine::<$element>(vm, a, b, |x, y| x * y)),
                ),
                (concat!("primitiveDiv", $array), primitive!(divide::<$element>)),
                (
                    "primitiveAddScalar",
                    primitive!(|vm: &mut Proxy, a: Oop, y: f64| update::<$element>(vm, a, |x| x + y)),
                ),
                (
                    "primitiveSubScalar",
                    primitive!(|vm: &mut Proxy, a: Oop, y: f64| update::<$element>(vm, a, |x| x - y)),
                ),
                (
                    "primitiveMulScalar",
                    primitive!(|vm: &mut Proxy, a: Oop, y: f64| update::<$element>(vm, a, |x| x * y)),
                ),
                (
                    "primitiveDivScalar",
                    primitive!(|vm: &mut Proxy, a: Oop, y: f64| update::<$element>(vm, a, |x| {
                        <$element>::divided(x, y)
                    })),
                ),
                ("primitiveDotProduct", primitive!(dot_product::<$element>)),
                ("primitiveEqual", primitive!(equal::<$element>)),
                ($other_name, primitive!(convert::<$other, $element>)),
                ("primitiveHashArray", primitive!(hash::<$element>)),
                ("primitiveLength", primitive!(length::<$element>)),
                ("primitiveNormalize", primitive!(normalize::<$element>)),
                ("primitiveSum", primitive!(sum::<$element>)),
            ],
            numbered: &[],
        }
    };
}

pub const FLOAT_32: Plugin = float_array_plugin!("FloatArray", f32, "primitiveFromFloat64Array", f64);
pub const FLOAT_64: Plugin = float_array_plugin!("Float64Array", f64, "primitiveFromFloatArray", f32);

trait Element: Pod + PartialEq + Into<f64> {
    fn rounded(value: f64) -> Self;
    fn divided(value: f64, scalar: f64) -> f64;
}

impl Element for f32 {
    fn rounded(value: f64) -> f32 {
        value as f32
    }

    /// Other VMs multiply, which now and then rounds the other way.
    fn divided(value: f64, scalar: f64) -> f64 {
        value * scalar.recip()
    }
}

impl Element for f64 {
    fn rounded(value: f64) -> f64 {
        value
    }

    fn divided(value: f64, scalar: f64) -> f64 {
        value / scalar
    }
}

fn at<T: Element>(vm: &mut Proxy, array: Oop, index: usize) -> Answer<f64> {
    Ok((*elements::<T>(vm.heap(), array)?.get(index.wrapping_sub(1)).ok_or(Failure::BadIndex)?).into())
}

fn at_put<T: Element>(vm: &mut Proxy, array: Oop, index: usize, value: Oop) -> Answer {
    let Real(real) = simoun_vm::plugin::FromOop::from_oop(vm.heap(), value).ok_or(Failure::BadArgument)?;
    *elements_mut(vm.heap_mut(), array)?.get_mut(index.wrapping_sub(1)).ok_or(Failure::BadIndex)? =
        T::rounded(real);
    Ok(value)
}

fn update<T: Element>(vm: &mut Proxy, array: Oop, operation: impl Fn(f64) -> f64) -> Answer<()> {
    let values = elements_mut::<T>(vm.heap_mut(), array)?;
    vectorised(
        #[inline(always)]
        || values.iter_mut().for_each(|value| *value = T::rounded(operation((*value).into()))),
    );
    Ok(())
}

fn combine<T: Element>(
    vm: &mut Proxy,
    array: Oop,
    other: Oop,
    operation: impl Fn(f64, f64) -> f64,
) -> Answer<()> {
    let count = elements::<T>(vm.heap(), other)?.len();
    let (values, others) = elements_mut_and_others::<T>(vm.heap_mut(), array)?;
    require(values.len() == count, Failure::BadArgument)?;
    let Some(operands) = others.bits::<T>(other) else { return update::<T>(vm, array, |x| operation(x, x)) };
    vectorised(
        #[inline(always)]
        || {
            for (value, &operand) in values.iter_mut().zip(operands) {
                *value = T::rounded(operation((*value).into(), operand.into()));
            }
        },
    );
    Ok(())
}

fn divide<T: Element>(vm: &mut Proxy, array: Oop, divisors: Oop) -> Answer<()> {
    require(!elements(vm.heap(), divisors)?.contains(&T::zeroed()), Failure::Generic)?;
    combine::<T>(vm, array, divisors, |x, y| x / y)
}

fn convert<Source: Element, T: Element>(vm: &mut Proxy, array: Oop, source: Oop) -> Answer<()> {
    let values: Vec<T> =
        elements::<Source>(vm.heap(), source)?.iter().map(|&value| T::rounded(value.into())).collect();
    overwrite(vm.heap_mut(), array, &values)
}

fn equal<T: Element>(vm: &mut Proxy, array: Oop, other: Oop) -> Answer<bool> {
    Ok(elements::<T>(vm.heap(), array)? == elements::<T>(vm.heap(), other)?)
}

fn hash<T: Element>(vm: &mut Proxy, array: Oop) -> Answer<u32> {
    let words: &[u32] = bytemuck::cast_slice(elements::<T>(vm.heap(), array)?);
    Ok(words.iter().copied().fold(0, u32::wrapping_add) & 0x1FFF_FFFF)
}

fn sum<T: Element>(vm: &mut Proxy, array: Oop) -> Answer<f64> {
    Ok(elements::<T>(vm.heap(), array)?.iter().fold(0.0, |sum, &value| sum + value.into()))
}

fn dot_product<T: Element>(vm: &mut Proxy, array: Oop, other: Oop) -> Answer<f64> {
    let (left, right) = (elements::<T>(vm.heap(), array)?, elements::<T>(vm.heap(), other)?);
    require(left.len() == right.len(), Failure::BadArgument)?;
    Ok(left.iter().zip(right).fold(0.0, |sum, (&x, &y)| sum + x.into() * y.into()))
}

fn length<T: Element>(vm: &mut Proxy, array: Oop) -> Answer<f64> {
    Some(dot_product::<T>(vm, array, array)?.sqrt())
        .filter(|&length| length > 0.0)
        .ok_or(Failure::BadReceiver)
}

fn normalize<T: Element>(vm: &mut Proxy, array: Oop) -> Answer<()> {
    let length = length::<T>(vm, array)?;
    update::<T>(vm, array, |x| x / length)
}
