//! The intrinsics that compute, from which the math library is built.
//!
//! Where the GPU approximates, the result here is the CPU's exact or nearly exact one.

use crate::architecture::Signature;

/// A rounding mode, by its suffix in PTX.
struct Rounding {
    suffix: &'static str,
    /// The argument of `llvm.set.rounding`.
    mode: u32,
    to_integer: &'static str,
}

const NEAREST: Rounding = Rounding { suffix: "rn", mode: 1, to_integer: "roundeven" };
const DIRECTED: [Rounding; 3] = [
    Rounding { suffix: "rz", mode: 0, to_integer: "trunc" },
    Rounding { suffix: "rp", mode: 2, to_integer: "ceil" },
    Rounding { suffix: "rm", mode: 3, to_integer: "floor" },
];

pub fn intrinsic(name: &str, signature: &Signature<'_>) -> Option<String> {
    let parts: Vec<&str> = name.split('.').collect();
    let body = bits(&parts, signature.result).or_else(|| floating(&parts, signature))?;
    Some(format!("{body}\nret {} %result", signature.result))
}

fn bits(parts: &[&str], kind: &str) -> Option<String> {
    let extend = |suffix: &str| if suffix.starts_with('u') { "zext" } else { "sext" };
    Some(match *parts {
        ["d2i", half @ ("lo" | "hi")] => format!(
            "%halves = bitcast double %a0 to <2 x i32>
             %result = extractelement <2 x i32> %halves, i32 {}",
            u32::from(half == "hi")
        ),
        ["lohi", "i2d"] => format!("{PAIR}%result = bitcast <2 x i32> %pair to double"),
        ["mulhi", suffix] => format!(
            "%x = {0} {kind} %a0 to i128
             %y = {0} {kind} %a1 to i128
             %product = mul i128 %x, %y
             %high = lshr i128 %product, {1}
             %result = trunc i128 %high to {kind}",
            extend(suffix),
            kind.strip_prefix('i')?
        ),
        ["mul24", suffix] => format!(
            "%x24 = trunc i32 %a0 to i24
             %y24 = trunc i32 %a1 to i24
             %x = {0} i24 %x24 to i32
             %y = {0} i24 %y24 to i32
             %result = mul i32 %x, %y",
            extend(suffix)
        ),
        ["sad", suffix] => format!(
            "%larger = call {kind} @llvm.{0}max({kind} %a0, {kind} %a1)
             %smaller = call {kind} @llvm.{0}min({kind} %a0, {kind} %a1)
             %distance = sub {kind} %larger, %smaller
             %result = add {kind} %distance, %a2",
            &extend(suffix)[..1].replace('z', "u")
        ),
        ["prmt"] => permute(),
        _ => return None,
    })
}

const PAIR: &str = "%low = insertelement <2 x i32> poison, i32 %a0, i32 0
                    %pair = insertelement <2 x i32> %low, i32 %a1, i32 1\n";

/// Each four bits of `%a2` pick one of the eight bytes, or with their top bit its sign.
fn permute() -> String {
    let mut body = format!("{PAIR}%bytes = bitcast <2 x i32> %pair to <8 x i8>\n");
    let mut picked = String::from("poison");
    for n in 0..4 {
        body += &format!(
            "%selector{n} = lshr i32 %a2, {}
             %index{n} = and i32 %selector{n}, 7
             %byte{n} = extractelement <8 x i8> %bytes, i32 %index{n}
             %sign{n} = ashr i8 %byte{n}, 7
             %flag{n} = and i32 %selector{n}, 8
             %plain{n} = icmp eq i32 %flag{n}, 0
             %choice{n} = select i1 %plain{n}, i8 %byte{n}, i8 %sign{n}
             %picked{n} = insertelement <4 x i8> {picked}, i8 %choice{n}, i32 {n}\n",
            4 * n
        );
        picked = format!("%picked{n}");
    }
    body + "%result = bitcast <4 x i8> %picked3 to i32"
}

/// `parts` is an operation, then modifiers and a type, as in `fma.rz.ftz.f`.
fn floating(parts: &[&str], signature: &Signature<'_>) -> Option<String> {
    let (&operation, modifiers) = parts.split_first()?;
    let known = ["rn", "rz", "rp", "rm", "ftz", "approx", "full", "f", "d", "f32", "f64"];
    let is_scalar = |kind: &&str| ["float", "double", "i16", "i32", "i64"].contains(kind);
    if !modifiers.iter().all(|modifier| known.contains(modifier))
        || !signature.parameters.iter().chain([&signature.result]).all(is_scalar)
    {
        return None;
    }
    let flushes = modifiers.contains(&"ftz");
    let directed = DIRECTED.iter().find(|rounding| modifiers.contains(&rounding.suffix));
    let (kind, from) = (signature.result, *signature.parameters.first()?);
    let inputs = signature.parameters.iter().enumerate();
    let mut body: String = inputs
        .clone()
        .map(|(n, kind)| flush(&format!("x{n}"), kind, &format!("a{n}"), flushes))
        .collect();
    let operands: Vec<_> = inputs.map(|(n, kind)| format!("{kind} %x{n}")).collect();
    let operands = operands.join(", ");
    let call = |function: &str| format!("%y = call {kind} @llvm.{function}({operands})\n");
    let rounded = |function: &str, operands: &str| {
        let call = format!(
            "%y = call {kind} @llvm.experimental.constrained.{function}({operands}, \
             metadata !\"round.dynamic\", metadata !\"fpexcept.strict\") strictfp\n"
        );
        let set =
            |rounding: &Rounding| format!("call void @llvm.set.rounding(i32 {})\n", rounding.mode);
        directed.map_or_else(|| call.clone(), |rounding| set(rounding) + &call + &set(&NEAREST))
    };
    body += &match operation {
        "add" | "sub" | "mul" | "div" => rounded(&format!("f{operation}"), &operands),
        "fma" | "sqrt" => rounded(operation, &operands),
        "rcp" => rounded("fdiv", &format!("{kind} 1.0, {operands}")),
        "rsqrt" => {
            format!("%root = call {kind} @llvm.sqrt({operands})\n%y = fdiv {kind} 1.0, %root\n")
        }
        "floor" | "ceil" | "trunc" | "fabs" | "sin" | "cos" => call(operation),
        "round" => call(NEAREST.to_integer),
        "ex2" => call("exp2"),
        "lg2" => call("log2"),
        "fmin" => call("minimumnum"),
        "fmax" => call("maximumnum"),
        "saturate" => format!(
            "%raised = call {kind} @llvm.maximumnum({operands}, {kind} 0.0)
             %y = call {kind} @llvm.minimumnum({kind} %raised, {kind} 1.0)\n"
        ),
        "d2f" => rounded("fptrunc", &operands),
        "f2h" => format!("%half = fptrunc {operands} to half\n%y = bitcast half %half to i16\n"),
        _ => match operation.split_once('2')? {
            ("i" | "ll", "f" | "d") => rounded("sitofp", &operands),
            ("ui" | "ull", "f" | "d") => rounded("uitofp", &operands),
            ("f" | "d", integer @ ("i" | "ll" | "ui" | "ull")) => format!(
                "%whole = call {from} @llvm.{}({operands})
                 %y = call {kind} @llvm.fpto{}i.sat({from} %whole)\n",
                directed.unwrap_or(&NEAREST).to_integer,
                if integer.starts_with('u') { 'u' } else { 's' }
            ),
            _ => return None,
        },
    };
    Some(body + &flush("result", kind, "y", flushes))
}

/// Sets `%name` to `%value`, or with `flushes` to a zero of its sign if it is subnormal.
fn flush(name: &str, kind: &str, value: &str, flushes: bool) -> String {
    const SUBNORMAL: u32 = 0x90;
    if !flushes || kind.starts_with('i') {
        return format!("%{name} = bitcast {kind} %{value} to {kind}\n");
    }
    format!(
        "%{name}.tiny = call i1 @llvm.is.fpclass({kind} %{value}, i32 {SUBNORMAL})
         %{name}.zero = call {kind} @llvm.copysign({kind} 0.0, {kind} %{value})
         %{name} = select i1 %{name}.tiny, {kind} %{name}.zero, {kind} %{value}\n"
    )
}
