//! A kernel's arguments, in the form that its compiler has it take them.

use ferry_contract::llvm::Convention;

/// Kept from one launch to the next, so that they need no allocation.
#[derive(Default)]
pub struct Arguments {
    words: Vec<u64>,
}

impl Arguments {
    /// The result may point into itself, so a kernel that takes pointers must end before the next call.
    #[inline]
    pub fn arrange(
        &mut self,
        of_region: &[u64],
        environment: u64,
        convention: &Convention,
        is_the_host: bool,
    ) -> &[u64] {
        let words = &mut self.words;
        words.clear();
        words.extend((!convention.environment_is_last).then_some(environment));
        words.extend_from_slice(of_region);
        words.extend(convention.environment_is_last.then_some(environment));
        if !(is_the_host && convention.host_takes_pointers) {
            return words;
        }
        // After the values come a pointer to each, and then one to the first of those.
        let count = words.len();
        words.reserve(count + 1);
        let start = words.as_ptr() as u64;
        words.extend((0..=count).map(|index| start + (index * size_of::<u64>()) as u64));
        &words[2 * count..]
    }
}
