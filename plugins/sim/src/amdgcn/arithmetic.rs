//! The intrinsics that compute, from which AMD's math library is built.
//!
//! Where the GPU approximates, the result here is the CPU's exact or nearly exact one.

use crate::architecture::Signature;

/// The first 1,216 bits of 2/π.
const TWO_OVER_PI: &str = "\
    A2F9836E4E441529FC2757D1F534DDC0DB6295993C439041FE5163ABDEBBC561B7246E3A424D\
    D2E006492EEA09D1921CFE1DEB1CB129A73EE88235F52EBB4484E99C7026B45F7E413991D639\
    835339F49C845F8BBDF9283B1FF897FFDE05980FEF2F118B5A0A6D1F6D367ECF27CB09B74F46\
    3F669E5FEA2D7527BAC7EBE5F17B3D0739F78A5292EA6BFB5FB11F8D5D0856033046FC7B6BAB";

pub fn intrinsic(name: &str, signature: &Signature<'_>) -> Option<String> {
    let parts: Vec<&str> = name.split('.').collect();
    let (kind, result) = (*signature.parameters.first()?, signature.result);
    let call = |function: &str| format!("%result = call {kind} @llvm.{function}({kind} %a0)");
    let split = format!(
        "%both = call {{ {kind}, i32 }} @llvm.frexp({kind} %a0)
         %finite = call i1 @llvm.is.fpclass({kind} %a0, i32 504)\n"
    );
    let body = match parts[..] {
        ["rcp", _] => format!("%result = fdiv {kind} 1.0, %a0"),
        ["rsq", _] => {
            format!("%root = call {kind} @llvm.sqrt({kind} %a0)\n%result = fdiv {kind} 1.0, %root")
        }
        [function @ ("sqrt" | "exp2"), _] => call(function),
        ["log", _] => call("log2"),
        // The angle is in turns.
        [function @ ("sin" | "cos"), "f32"] => format!(
            "%turns = fpext float %a0 to double
             %angle = fmul double %turns, {:#X}
             %wide = call double @llvm.{function}(double %angle)
             %result = fptrunc double %wide to float",
            std::f64::consts::TAU.to_bits()
        ),
        // Its bits mean what LLVM's do, but they need not be a constant.
        ["class", _] => {
            let test = |bit| {
                format!(
                    "%is{bit} = call i1 @llvm.is.fpclass({kind} %a0, i32 {})
                     %class{} = select i1 %is{bit}, i32 {0}, i32 %class{bit}\n",
                    1 << bit,
                    bit + 1
                )
            };
            let tests: String = (0..10).map(test).collect();
            format!(
                "%class0 = add i32 0, 0
                 {tests}%common = and i32 %class10, %a1
                 %result = icmp ne i32 %common, 0"
            )
        }
        ["fract", precision] => {
            let below_one = match precision {
                "f16" => "0xH3BFF",
                "f32" => "0x3FEFFFFFE0000000",
                _ => "0x3FEFFFFFFFFFFFFF",
            };
            format!(
                "%whole = call {kind} @llvm.floor({kind} %a0)
                 %part = fsub {kind} %a0, %whole
                 %result = call {kind} @llvm.minimum({kind} %part, {kind} {below_one})"
            )
        }
        ["frexp", "mant", _] => format!("{split}%result = extractvalue {{ {kind}, i32 }} %both, 0"),
        ["frexp", "exp", ..] => format!(
            "{split}%exponent = extractvalue {{ {kind}, i32 }} %both, 1
             %defined = select i1 %finite, i32 %exponent, i32 0
             %wide = sext i32 %defined to i64
             %result = trunc i64 %wide to {result}"
        ),
        ["fmed3", _] => format!(
            "%low = call {kind} @llvm.minimumnum({kind} %a0, {kind} %a1)
             %high = call {kind} @llvm.maximumnum({kind} %a0, {kind} %a1)
             %capped = call {kind} @llvm.minimumnum({kind} %high, {kind} %a2)
             %result = call {kind} @llvm.maximumnum({kind} %low, {kind} %capped)"
        ),
        ["trig", "preop", "f64"] => piece_of_two_over_pi(),
        _ => return None,
    };
    Some(format!("{body}\nret {result} %result"))
}

/// The `%a1`th 53 bits of 2/π, after those whose product with `%a0` is whole turns. For the largest
/// numbers it is scaled up, so that it does not underflow.
fn piece_of_two_over_pi() -> String {
    format!(
        "%bits = bitcast double %a0 to i64
         %high = lshr i64 %bits, 52
         %signed = trunc i64 %high to i32
         %exponent = and i32 %signed, 2047
         %skipped = call i32 @llvm.usub.sat(i32 %exponent, i32 1077)
         %piece = and i32 %a1, 31
         %before = mul i32 %piece, 53
         %sum = add i32 %before, %skipped
         %shift = call i32 @llvm.umin(i32 %sum, i32 1215)
         %distance = zext i32 %shift to i1216
         %rest = shl i1216 u0x{TWO_OVER_PI}, %distance
         %top = lshr i1216 %rest, 1163
         %integer = trunc i1216 %top to i64
         %digits = uitofp i64 %integer to double
         %is.huge = icmp uge i32 %exponent, 1968
         %base = select i1 %is.huge, i32 75, i32 -53
         %scale = sub i32 %base, %shift
         %result = call double @llvm.ldexp(double %digits, i32 %scale)"
    )
}
