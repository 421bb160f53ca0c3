//! Turns the math in flang's IR into calls to the GPU's math library, as clang's headers do for C.
//!
//! flang emits `llvm.exp.f64` or calls `erf`, and LLVM's back ends for GPUs have neither.

use std::collections::BTreeSet;

use regex_lite::{Captures, Regex};

/// The functions of C's `math.h` that flang uses. The libraries' names follow theirs.
const FUNCTIONS: &str = "acosh?|asinh?|atan[2h]?|cosh?|sinh?|tanh?|exp(?:2|10)?|log(?:2|10)?|powi?|\
    erfc?|[lt]gamma|hypot|[jy][01n]|ldexp|fmod|cbrt";

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the patterns are constants")
}

/// Gives each math function that `ir` declares the name that it has in CUDA's library.
pub fn call_libdevice(ir: &str) -> String {
    rename(&define_rounding(ir), |function, is_single| {
        format!("__nv_{function}{}", if is_single { "f" } else { "" })
    })
}

/// The same for AMD's. The device runtime adds the Bessel functions that it lacks.
pub fn call_ocml(ir: &str) -> String {
    rename(&adapt_complex_division(ir), |function, is_single| {
        let function = if function == "powi" { "pown" } else { function };
        format!("__ocml_{function}_{}", if is_single { "f32" } else { "f64" })
    })
}

/// flang takes the result as two floats, where clang and the device runtime have two integers.
fn adapt_complex_division(ir: &str) -> String {
    let adapter = "declare [2 x i32] @__divsc3(float, float, float, float)
define internal [2 x float] @ferry_divsc3(float %a, float %b, float %c, float %d) alwaysinline {
  %bits = call [2 x i32] @__divsc3(float %a, float %b, float %c, float %d)
  %re.bits = extractvalue [2 x i32] %bits, 0
  %im.bits = extractvalue [2 x i32] %bits, 1
  %re = bitcast i32 %re.bits to float
  %im = bitcast i32 %im.bits to float
  %half = insertvalue [2 x float] poison, float %re, 0
  %whole = insertvalue [2 x float] %half, float %im, 1
  ret [2 x float] %whole
}";
    let code = ir.replace("[2 x float] @__divsc3(", "[2 x float] @ferry_divsc3(");
    pattern(r"(?m)^declare .*@ferry_divsc3\(.*$").replace(&code, adapter).into_owned()
}

fn rename(ir: &str, in_library: impl Fn(&str, bool) -> String) -> String {
    let name = format!(r"@(?:llvm\.)?({FUNCTIONS})(f|\.f32|\.f64|)(?:\.i32)?\(");
    let (mut code, mut declared) = (ir.to_owned(), BTreeSet::new());
    for found in pattern(&format!(r"(?m)^declare [^@]*({name}).*$")).captures_iter(ir) {
        let (declaration, [old, function, precision]) = found.extract();
        let new = format!("@{}(", in_library(function, matches!(precision, "f" | ".f32")));
        // One file may have both `llvm.exp.f64` and `exp`.
        if !declared.insert(new.clone()) || ir.contains(&new) {
            code = code.replace(declaration, "");
        }
        code = code.replace(old, &new);
    }
    code
}

/// `nint` gives a 32-bit integer, which no function of the library does.
fn define_rounding(ir: &str) -> String {
    let declaration = r"(?m)^declare [^@]*(i\d\d) @llvm\.(ll?round)\.i\d+\.(f\d+)\((\w+)\).*$";
    let code = pattern(declaration).replace_all(ir, |found: &Captures| {
        let [integer, name, precision, real] = found.extract().1;
        format!(
            "define internal {integer} @ferry_{name}_{integer}_{precision}({real} %value) {{\n  \
             %whole = call {real} @llvm.round.{precision}({real} %value)\n  \
             %result = fptosi {real} %whole to {integer}\n  \
             ret {integer} %result\n}}"
        )
    });
    let name = pattern(r"@llvm\.(ll?round)\.(i\d+)\.(f\d+)");
    name.replace_all(&code, "@ferry_${1}_${2}_${3}").into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_spellings_of_a_function_become_one_declaration() {
        let ir = "declare float @llvm.exp.f32(float)\ndeclare float @expf(float)\n";
        assert_eq!(call_libdevice(ir).trim(), "declare float @__nv_expf(float)");
    }

    #[test]
    fn a_function_that_the_file_defines_keeps_its_name() {
        let ir = "define double @erf(double %x) {\n}\ndeclare double @erf_(ptr)\n";
        assert_eq!(call_libdevice(ir), ir);
    }
}
