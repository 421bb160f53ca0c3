//! Turns the math in flang's IR into calls to CUDA's math library, as clang's headers do for C.
//!
//! flang emits `llvm.exp.f64` or calls `erf`, and LLVM's NVIDIA back end has neither.

use std::collections::BTreeSet;

use regex_lite::{Captures, Regex};

/// The functions of C's `math.h` that flang uses. CUDA's have the same names after `__nv_`.
const FUNCTIONS: &str = "acosh?|asinh?|atan[2h]?|cosh?|sinh?|tanh?|exp(?:2|10)?|log(?:2|10)?|powi?|\
    erfc?|[lt]gamma|hypot|[jy][01n]|ldexp|fmod|cbrt";

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the patterns are constants")
}

/// Gives each math function that `ir` declares the name that it has in CUDA's library.
pub fn call_libdevice(ir: &str) -> String {
    let name = format!(r"@(?:llvm\.)?({FUNCTIONS})(f|\.f32|\.f64|)(?:\.i32)?\(");
    let (mut code, mut declared) = (define_rounding(ir), BTreeSet::new());
    for found in pattern(&format!(r"(?m)^declare [^@]*({name}).*$")).captures_iter(ir) {
        let (declaration, [old, function, precision]) = found.extract();
        let suffix = if matches!(precision, "f" | ".f32") { "f" } else { "" };
        let new = format!("@__nv_{function}{suffix}(");
        // One file may have both `llvm.exp.f64` and `exp`.
        if !declared.insert(new.clone()) {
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
