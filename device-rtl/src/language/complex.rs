//! The product and quotient of `_Complex` numbers, for a file that includes no `<complex.h>`.

/// The compiler expects the two parts as they are, which no other ABI of Rust's gives.
#[repr(C)]
struct Complex<T>(T, T);

/// For AMD, clang takes a result of 8 bytes as two integers.
#[cfg(target_arch = "amdgpu")]
type SingleComplex = [u32; 2];
#[cfg(target_arch = "nvptx64")]
type SingleComplex = Complex<f32>;

fn single(re: f32, im: f32) -> SingleComplex {
    #[cfg(target_arch = "amdgpu")]
    return [re, im].map(f32::to_bits);
    #[cfg(target_arch = "nvptx64")]
    return Complex(re, im);
}

/// The direction of a number that has an infinite part, whatever its other part is.
fn direction(re: f64, im: f64) -> Option<(f64, f64)> {
    let unit = |part: f64| f64::from(u8::from(part.is_infinite())).copysign(part);
    (re.is_infinite() || im.is_infinite()).then(|| (unit(re), unit(im)))
}

// Where the formula gives two NaNs for an infinite or a zero operand, C asks for the limit.

fn multiply(a: f64, b: f64, c: f64, d: f64) -> (f64, f64) {
    let formula = |(a, b): (f64, f64), (c, d): (f64, f64)| (a * c - b * d, a * d + b * c);
    let (re, im) = formula((a, b), (c, d));
    let (left, right) = (direction(a, b), direction(c, d));
    if re.is_nan() && im.is_nan() && (left.is_some() || right.is_some()) {
        let (re, im) = formula(left.unwrap_or((a, b)), right.unwrap_or((c, d)));
        return (re * f64::INFINITY, im * f64::INFINITY);
    }
    (re, im)
}

pub fn divide(a: f64, b: f64, c: f64, d: f64) -> (f64, f64) {
    // Smith's method, in which no square overflows.
    let formula = |(a, b): (f64, f64), (c, d): (f64, f64)| {
        let (a, b, c, d) = if c.abs() >= d.abs() { (a, b, c, d) } else { (b, -a, d, -c) };
        let ratio = d / c;
        let scale = c + d * ratio;
        ((a + b * ratio) / scale, (b - a * ratio) / scale)
    };
    let (re, im) = formula((a, b), (c, d));
    if !(re.is_nan() && im.is_nan()) {
        return (re, im);
    }
    let ((re, im), factor) = match (direction(a, b), direction(c, d)) {
        _ if c == 0.0 && d == 0.0 => ((a, b), f64::INFINITY.copysign(c)),
        (Some(left), None) => (formula(left, (c, d)), f64::INFINITY),
        (None, Some(right)) => (formula((a, b), right), 0.0),
        _ => ((re, im), 1.0),
    };
    (re * factor, im * factor)
}

macro_rules! operations {
    ($($name:ident: $real:ty => $complex:ty = $join:ident($operation:ident);)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(improper_ctypes_definitions)]
        extern "unadjusted" fn $name(a: $real, b: $real, c: $real, d: $real) -> $complex {
            let (re, im) = $operation(a.into(), b.into(), c.into(), d.into());
            $join(re as $real, im as $real)
        }
    )*};
}

operations! {
    __mulsc3: f32 => SingleComplex = single(multiply);
    __muldc3: f64 => Complex<f64> = Complex(multiply);
    __divsc3: f32 => SingleComplex = single(divide);
    __divdc3: f64 => Complex<f64> = Complex(divide);
}
