//! Bessel functions of any order, from the orders 0 and 1 that AMD's math library has.

unsafe extern "C" {
    safe fn __ocml_j0_f64(x: f64) -> f64;
    safe fn __ocml_j1_f64(x: f64) -> f64;
    safe fn __ocml_y0_f64(x: f64) -> f64;
    safe fn __ocml_y1_f64(x: f64) -> f64;
}

/// Both kinds have `f(k + 1) = 2k / x f(k) - f(k - 1)`.
fn upwards(order: u32, x: f64, mut this: f64, mut next: f64) -> f64 {
    for k in 1..=order {
        let after = if next.is_finite() { 2.0 * f64::from(k) / x * next - this } else { next };
        (this, next) = (next, after);
    }
    this
}

fn first_kind(order: u32, x: f64) -> f64 {
    // Past the order `x` the values fall, and rounding errors would grow faster on the way up.
    let stable = order.min(x.abs() as u32);
    let start = upwards(stable, x, __ocml_j0_f64(x), __ocml_j1_f64(x));
    if stable == order {
        return start;
    }
    // The ratio of each order to the one below, which forgets its first guess on the way down.
    let margin = 16 + 2 * core::f64::math::sqrt(40.0 * f64::from(order)) as u32;
    let (mut ratio, mut product) = (0.0, start);
    for k in (stable + 1..order + margin).rev() {
        ratio = x / (2.0 * f64::from(k) - x * ratio);
        product *= if k <= order { ratio } else { 1.0 };
    }
    product
}

fn second_kind(order: u32, x: f64) -> f64 {
    upwards(order, x, __ocml_y0_f64(x), __ocml_y1_f64(x))
}

macro_rules! functions {
    ($($name:ident: $real:ty = $kind:ident;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(order: i32, x: $real) -> $real {
            let value = $kind(order.unsigned_abs(), x.into()) as $real;
            if order < 0 && order % 2 != 0 { -value } else { value }
        }
    )*};
}

functions! {
    __ocml_jn_f32: f32 = first_kind;
    __ocml_jn_f64: f64 = first_kind;
    __ocml_yn_f32: f32 = second_kind;
    __ocml_yn_f64: f64 = second_kind;
}
