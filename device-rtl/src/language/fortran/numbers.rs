//! The numerical intrinsics that no math library has. `real(4)` is computed as `real(8)`.

use super::File;
use super::arrays::Array;
use crate::language::complex::divide;

/// The exact remainder, with the sign of `dividend`. A GPU's own is rounded.
fn remainder(dividend: f64, divisor: f64) -> f64 {
    let (mut rest, divisor) = (dividend.abs(), divisor.abs());
    if !rest.is_finite() || divisor.is_nan() || divisor == 0.0 {
        return f64::NAN;
    }
    // Long division in base two: each subtraction is of numbers within a factor of two.
    let mut multiple = divisor;
    while multiple * 2.0 <= rest {
        multiple *= 2.0;
    }
    while rest >= divisor {
        if rest >= multiple {
            rest -= multiple;
        }
        multiple /= 2.0;
    }
    rest.copysign(dividend)
}

const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
const BIAS: i64 = f64::MAX_EXP as i64 - 1;

/// `value` times two to the `power`, rounded once.
fn scale(value: f64, power: i64) -> f64 {
    const STEP: i64 = 1000;
    let two_to = |power: i64| f64::from_bits(((power + BIAS) as u64) << FRACTION_BITS);
    let power = power.clamp(-3 * STEP, 3 * STEP);
    let step = two_to(STEP * power.signum());
    (0..(power / STEP).abs()).fold(value * two_to(power % STEP), |value, _| value * step)
}

/// The power of two that leaves a fraction from a half up to one.
fn exponent(value: f64) -> i64 {
    // The margin makes a subnormal number normal.
    let margin = if value.is_subnormal() { FRACTION_BITS.into() } else { 0 };
    match scale(value.abs(), margin) {
        0.0 => 0,
        normal if normal.is_finite() => {
            (normal.to_bits() >> FRACTION_BITS) as i64 - BIAS + 1 - margin
        }
        _ => i32::MAX.into(),
    }
}

/// Divides by the largest first, so that no square overflows.
pub fn norm(values: impl Iterator<Item = f64> + Clone) -> f64 {
    let largest = values.clone().fold(f64::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
    let largest = largest.min(f64::MAX);
    let squares = values.map(|value| (value / largest) * (value / largest));
    largest * core::f64::math::sqrt(squares.fold(0.0, |sum, square| sum + square))
}

macro_rules! intrinsics {
    ($($real:ty: $mod:ident, $modulo:ident, $exponent:ident, $fraction:ident, $scale:ident,
        $spacing:ident, $norm:ident;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $mod(dividend: $real, divisor: $real, _: File, _line: u32) -> $real {
            remainder(dividend.into(), divisor.into()) as $real
        }

        #[unsafe(no_mangle)]
        extern "C" fn $modulo(dividend: $real, divisor: $real, _: File, _line: u32) -> $real {
            let rest = remainder(dividend.into(), divisor.into()) as $real;
            if rest != 0.0 && (rest < 0.0) != (divisor < 0.0) { rest + divisor } else { rest }
        }

        #[unsafe(no_mangle)]
        extern "C" fn $exponent(value: $real) -> i32 {
            exponent(value.into()) as i32
        }

        #[unsafe(no_mangle)]
        extern "C" fn $fraction(value: $real) -> $real {
            if value.is_finite() { $scale(value, -exponent(value.into())) } else { <$real>::NAN }
        }

        #[unsafe(no_mangle)]
        extern "C" fn $scale(value: $real, power: i64) -> $real {
            scale(value.into(), power) as $real
        }

        #[unsafe(no_mangle)]
        extern "C" fn $spacing(value: $real) -> $real {
            let power = exponent(value.into()) - i64::from(<$real>::MANTISSA_DIGITS);
            match value {
                0.0 => <$real>::MIN_POSITIVE,
                _ if value.is_finite() => $scale(1.0, power).max(<$real>::MIN_POSITIVE),
                _ => <$real>::NAN,
            }
        }

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $norm(array: Array, _: File, _line: u32, _dimension: i32) -> $real {
            // SAFETY: flang calls this one for an array of this type.
            norm(unsafe { array.values::<$real>() }.map(f64::from)) as $real
        }
    )*};
}

intrinsics! {
    f32: _FortranAModReal4, _FortranAModuloReal4, _FortranAExponent4_4, _FortranAFraction4,
        _FortranAScale4, _FortranASpacing4, _FortranANorm2_4;
    f64: _FortranAModReal8, _FortranAModuloReal8, _FortranAExponent8_4, _FortranAFraction8,
        _FortranAScale8, _FortranASpacing8, _FortranANorm2_8;
}

macro_rules! complex_powers {
    ($($name:ident: $real:ty;)*) => {$(
        /// By squaring.
        #[unsafe(no_mangle)]
        extern "C" fn $name(number: &mut [$real; 2], exponent: i64) {
            let times = |[a, b]: [$real; 2], [c, d]: [$real; 2]| [a * c - b * d, a * d + b * c];
            let (mut result, mut square, mut left) = (None, *number, exponent.unsigned_abs());
            while left != 0 {
                if left % 2 == 1 {
                    result = Some(result.map_or(square, |it| times(it, square)));
                }
                (square, left) = (times(square, square), left / 2);
            }
            let [re, im] = result.unwrap_or([1.0, 0.0]);
            *number = if exponent < 0 {
                let (re, im) = divide(1.0, 0.0, re.into(), im.into());
                [re as $real, im as $real]
            } else {
                [re, im]
            };
        }
    )*};
}

complex_powers! {
    __ferry_raise_complex4: f32;
    __ferry_raise_complex8: f64;
}
