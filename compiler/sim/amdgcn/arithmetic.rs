//! The intrinsics that compute, from which AMD's math library is built.
//!
//! Where the GPU approximates, the result here is the CPU's exact or nearly exact one.

use crate::ir::relation::{AT_LEAST, UNEQUAL};
use crate::ir::{Opcode, Value};
use crate::sim::guest::Guest;

/// The first 1,216 bits of 2/π.
const TWO_OVER_PI: &str = "\
    A2F9836E4E441529FC2757D1F534DDC0DB6295993C439041FE5163ABDEBBC561B7246E3A424D\
    D2E006492EEA09D1921CFE1DEB1CB129A73EE88235F52EBB4484E99C7026B45F7E413991D639\
    835339F49C845F8BBDF9283B1FF897FFDE05980FEF2F118B5A0A6D1F6D367ECF27CB09B74F46\
    3F669E5FEA2D7527BAC7EBE5F17B3D0739F78A5292EA6BFB5FB11F8D5D0856033046FC7B6BAB";

pub fn intrinsic(g: &Guest, name: &str) -> Option<Value> {
    const FINITE: i64 = 0x1f8;
    let x = *g.arguments.first()?;
    let (ty, bits) = (x.ty(), x.ty().float_bits()?);
    let split = || g.intrinsic("frexp", &[ty, g.int(32)], &[x]);
    let [least, most] = ["minimumnum", "maximumnum"].map(|name| move |x, y| g.math(name, &[x, y]));
    Some(match Vec::from_iter(name.split('.'))[..] {
        ["rcp", _] => g.float_div(ty.float(1.0), x),
        ["rsq", _] => g.float_div(ty.float(1.0), g.math("sqrt", &[x])),
        [function @ ("sqrt" | "exp2"), _] => g.math(function, &[x]),
        ["log", _] => g.math("log2", &[x]),
        // The angle is in turns.
        [function @ ("sin" | "cos"), "f32"] => {
            let angle = g.float_mul(g.resize_float(x, 64), std::f64::consts::TAU);
            g.resize_float(g.math(function, &[angle]), 32)
        }
        // Its bits mean what LLVM's do, but they need not be a constant.
        ["class", _] => {
            let classify =
                |class, bit: u32| g.select(g.is_of_class(x, 1 << bit), g.i32(1 << bit), class);
            g.compare(g.and((0..10).fold(g.i32(0), classify), g.arguments[1]), UNEQUAL, 0)
        }
        ["fract", _] => {
            let below_one = g.bitcast(g.sub(g.bitcast(ty.float(1.0), g.int(bits)), 1), ty);
            g.math("minimum", &[g.float_sub(x, g.math("floor", &[x])), below_one])
        }
        ["frexp", "mant", _] => g.part(split(), 0),
        ["frexp", "exp", ..] => {
            let exponent = g.select(g.is_of_class(x, FINITE), g.part(split(), 1), 0);
            g.resize_as(exponent, g.result.integer_bits()?, true)
        }
        ["fmed3", _] => {
            most(least(x, g.arguments[1]), least(most(x, g.arguments[1]), g.arguments[2]))
        }
        ["trig", "preop", "f64"] => piece_of_two_over_pi(g, x, g.arguments[1]),
        _ => return None,
    })
}

/// The `piece`th 53 bits of 2/π, after those whose product with `x` is whole turns. For the largest
/// numbers it is scaled up, so that it does not underflow.
fn piece_of_two_over_pi(g: &Guest, x: Value, piece: Value) -> Value {
    let exponent = g.and(g.resize(g.shr(g.to_word(x), 52), 32), 2047);
    let skipped = g.math("usub.sat", &[exponent, g.i32(1077)]);
    let shift = g.math("umin", &[g.add(g.mul(g.and(piece, 31), 53), skipped), g.i32(1215)]);
    let rest = g.shl(g.int(1216).hexadecimal(TWO_OVER_PI), g.resize(shift, 1216));
    let digits = g.cast(Opcode::LLVMUIToFP, g.resize(g.shr(rest, 1163), 64), x.ty());
    let scale = g.sub(g.select(g.compare(exponent, AT_LEAST, 1968), g.i32(75), -53), shift);
    g.intrinsic("ldexp", &[x.ty(), scale.ty()], &[digits, scale])
}
