//! What the names that the compiler writes tell of the source.

/// The function and the line that the compiler writes into a kernel's name, even without `-g`:
/// `__omp_offloading_DEVICE_INODE_FUNCTION_lLINE`.
pub fn kernel_origin(name: &str) -> Option<(&str, u32)> {
    let rest = name.strip_prefix("__omp_offloading_")?.splitn(3, '_').nth(2)?;
    let (function, line) = rest.rsplit_once("_l")?;
    Some((function, line.split('_').next()?.parse().ok()?))
}

/// The texts in the brackets that end `expression`, each split at its colons.
pub fn subscripts(expression: &str) -> Vec<Vec<&str>> {
    let (mut groups, mut depth, mut end) = (Vec::<Vec<&str>>::new(), 0, 0);
    for (at, character) in expression.char_indices().rev() {
        match (character, depth) {
            (']', 0) => {
                groups.insert(0, Vec::new());
                (depth, end) = (1, at);
            }
            (_, 0) => break,
            ('[' | ':', 1) => {
                groups[0].insert(0, expression[at + 1..end].trim());
                (depth, end) = (i32::from(character == ':'), at);
            }
            (']' | ')', _) => depth += 1,
            ('[' | '(', _) => depth -= 1,
            _ => {}
        }
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn subscripts_are_split_at_their_own_colons() {
        let expected = [vec!["i[1]"], vec!["(a ? b : c)", "n", "2"], vec!["", "4"]];
        assert_eq!(subscripts("s[7].m[i[1]][(a ? b : c):n:2][:4]"), expected);
    }
}
