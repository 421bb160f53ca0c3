//! The intrinsics that compute, from which the math library is built.
//!
//! Where the GPU approximates, the result here is the CPU's exact or nearly exact one.

use crate::ir::relation::EQUAL;
use crate::ir::{Type, Value};
use crate::sim::guest::Guest;

/// A rounding mode, by its suffix in PTX.
struct Rounding {
    suffix: &'static str,
    /// The argument of `llvm.set.rounding`.
    mode: i64,
    to_integer: &'static str,
}

const NEAREST: Rounding = Rounding { suffix: "rn", mode: 1, to_integer: "roundeven" };
const DIRECTED: [Rounding; 3] = [
    Rounding { suffix: "rz", mode: 0, to_integer: "trunc" },
    Rounding { suffix: "rp", mode: 2, to_integer: "ceil" },
    Rounding { suffix: "rm", mode: 3, to_integer: "floor" },
];

pub fn intrinsic(g: &Guest, name: &str) -> Option<Value> {
    let parts: Vec<&str> = name.split('.').collect();
    bits(g, &parts).or_else(|| floating(g, &parts))
}

fn bits(g: &Guest, parts: &[&str]) -> Option<Value> {
    let is_signed = !parts.last()?.starts_with('u');
    let pair = || g.compose(g.int(32).vector(2), &g.arguments[..2]);
    let product = |from, to| {
        let [x, y] =
            [0, 1].map(|index| g.resize_as(g.resize(g.arguments[index], from), to, is_signed));
        g.mul(x, y)
    };
    Some(match *parts {
        ["d2i", half @ ("lo" | "hi")] => {
            g.element(g.bitcast(g.arguments[0], g.int(32).vector(2)), i64::from(half == "hi"))
        }
        ["move", _] => g.arguments[0],
        ["lohi", "i2d"] => g.bitcast(pair(), g.result),
        ["mulhi", _] => {
            let bits = g.result.integer_bits()?;
            g.resize(g.shr(product(bits, 128), i64::from(bits)), bits)
        }
        ["mul24", _] => product(24, 32),
        ["sad", _] => {
            let names = if is_signed { ["smax", "smin"] } else { ["umax", "umin"] };
            let [larger, smaller] = names.map(|name| g.math(name, &g.arguments[..2]));
            g.add(g.sub(larger, smaller), g.arguments[2])
        }
        ["prmt"] => permute(g, g.bitcast(pair(), g.int(8).vector(8))),
        _ => return None,
    })
}

/// Each four bits of the last argument pick one of the eight bytes, or with their top bit its sign.
fn permute(g: &Guest, bytes: Value) -> Value {
    let picked = [0, 4, 8, 12].map(|shift| {
        let selector = g.shr(g.arguments[2], shift);
        let byte = g.element(bytes, g.and(selector, 7));
        g.select(g.compare(g.and(selector, 8), EQUAL, 0), byte, g.signed_shr(byte, 7))
    });
    g.bitcast(g.compose(g.int(8).vector(4), &picked), g.result)
}

/// `parts` is an operation, then modifiers and a type, as in `fma.rz.ftz.f`.
fn floating(g: &Guest, parts: &[&str]) -> Option<Value> {
    let (&operation, modifiers) = parts.split_first()?;
    let known = ["rn", "rz", "rp", "rm", "ftz", "approx", "full", "f", "d", "f32", "f64"];
    let is_scalar =
        |ty: Type| ty.float_bits() >= Some(32) || matches!(ty.integer_bits(), Some(16 | 32 | 64));
    if !modifiers.iter().all(|modifier| known.contains(modifier))
        || !g.arguments.iter().map(|it| it.ty()).chain([g.result]).all(is_scalar)
    {
        return None;
    }
    let flush = |value| if modifiers.contains(&"ftz") { flush_to_zero(g, value) } else { value };
    let directed = DIRECTED.iter().find(|rounding| modifiers.contains(&rounding.suffix));
    let operands = Vec::from_iter(g.arguments.iter().copied().map(flush));
    let (x, to) = (*operands.first()?, g.result);
    let rounded = |function: &str, operands: &[Value]| round_as(g, directed, function, operands);
    Some(flush(match operation {
        "add" | "sub" | "mul" | "div" => rounded(&format!("f{operation}"), &operands),
        "fma" | "sqrt" => rounded(operation, &operands),
        "rcp" => rounded("fdiv", &[to.float(1.0), x]),
        "rsqrt" => g.float_div(to.float(1.0), g.math("sqrt", &operands)),
        "floor" | "ceil" | "trunc" | "fabs" | "sin" | "cos" => g.math(operation, &operands),
        "round" => g.math(NEAREST.to_integer, &operands),
        "ex2" => g.math("exp2", &operands),
        "lg2" => g.math("log2", &operands),
        "fmin" => g.math("minimumnum", &operands),
        "fmax" => g.math("maximumnum", &operands),
        "saturate" => g.math("minimumnum", &[g.math("maximumnum", &[x, to.zero()]), to.float(1.0)]),
        "d2f" => rounded("fptrunc", &operands),
        "f2h" => g.bitcast(g.resize_float(x, 16), to),
        _ => match operation.split_once('2')? {
            ("i" | "ll", "f" | "d") => rounded("sitofp", &operands),
            ("ui" | "ull", "f" | "d") => rounded("uitofp", &operands),
            ("f" | "d", integer @ ("i" | "ll" | "ui" | "ull")) => {
                let whole = g.math(directed.unwrap_or(&NEAREST).to_integer, &operands);
                let name = if integer.starts_with('u') { "fptoui.sat" } else { "fptosi.sat" };
                g.intrinsic(name, &[to, x.ty()], &[whole])
            }
            _ => return None,
        },
    }))
}

fn round_as(g: &Guest, directed: Option<&Rounding>, function: &str, operands: &[Value]) -> Value {
    let set = |rounding: &Rounding| {
        if directed.is_some() {
            g.intrinsic("set.rounding", &[], &[g.i32(rounding.mode)]);
        }
    };
    set(directed.unwrap_or(&NEAREST));
    let types = [g.result, operands[0].ty()];
    let overloads = &types[..if types[0] == types[1] { 1 } else { 2 }];
    let modes = ["round.dynamic", "fpexcept.strict"].map(|text| g.metadata_text(text));
    let result = g.intrinsic(
        &format!("experimental.constrained.{function}"),
        overloads,
        &[operands, &modes].concat(),
    );
    [result, g.this_function()].iter().for_each(|it| it.mark(&["strictfp"]));
    set(&NEAREST);
    result
}

/// A subnormal number becomes a zero of its sign.
fn flush_to_zero(g: &Guest, value: Value) -> Value {
    const SUBNORMAL: i64 = 0x90;
    if value.ty().float_bits().is_none() {
        return value;
    }
    g.select(
        g.is_of_class(value, SUBNORMAL),
        g.math("copysign", &[value.ty().zero(), value]),
        value,
    )
}
