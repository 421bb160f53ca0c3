//! Passes over a block's bytes. Several threads share a large one, as they share its copy.

use parking_lot::Mutex;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use ferry_process::helpers;

/// Waking a thread costs far less than a pass over this much.
const PART_BYTES: usize = 4 << 20;

/// What `work` finds in the parts, in no order. It gets each with its offset.
fn over_parts<P, T: Send>(
    parts: impl ExactSizeIterator<Item = P> + Send,
    work: impl Fn(usize, P) -> Option<T> + Sync,
) -> Vec<T> {
    if parts.len() <= 1 {
        return parts.filter_map(|part| work(0, part)).collect();
    }
    let threads = parts.len().min(helpers::most_threads());
    let parts = Mutex::new((0..).step_by(PART_BYTES).zip(parts));
    let take_parts = |_| {
        let taken = std::iter::from_fn(|| parts.lock().next());
        taken.filter_map(|(offset, part)| work(offset, part)).collect::<Vec<_>>()
    };
    helpers::share(0..threads, take_parts).into_iter().flatten().collect()
}

pub fn copy(to: &mut [u8], from: &[u8]) {
    over_parts(to.chunks_mut(PART_BYTES), |offset, part| {
        part.copy_from_slice(&from[offset..][..part.len()]);
        None::<()>
    });
}

/// Both have the same length.
pub fn first_difference(one: &[u8], other: &[u8]) -> Option<usize> {
    // Data that has changed has mostly changed near its start too.
    let start = one.len().min(4 << 10);
    let in_part = |offset: usize, part: &[u8]| {
        let other = Some(&other[offset..][..part.len()]).filter(|&other| other != part)?;
        Some(offset + part.iter().zip(other).take_while(|(one, other)| one == other).count())
    };
    let in_rest = |offset, part| in_part(start + offset, part);
    in_part(0, &one[..start])
        .or_else(|| over_parts(one[start..].chunks(PART_BYTES), in_rest).into_iter().min())
}

pub fn contains(bytes: &[u8], wanted: &[u8]) -> bool {
    let found = over_parts(bytes.chunks(PART_BYTES), |offset, part| {
        let end = bytes.len().min(offset + part.len() + wanted.len() - 1);
        memchr::memmem::find(&bytes[offset..end], wanted)
    });
    !found.is_empty()
}

pub fn hash(bytes: &[u8]) -> u64 {
    let of_part = |offset, part| Some(xxh3_64_with_seed(part, offset as u64));
    over_parts(bytes.chunks(PART_BYTES), of_part).into_iter().fold(0, u64::wrapping_add)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_are_taken_as_one() {
        helpers::remember_processors();
        let zeros = vec![0; 3 * PART_BYTES + 5];
        let mut marked = zeros.clone();
        marked[PART_BYTES - 1..][..2].copy_from_slice(&[1, 2]);
        marked[3 * PART_BYTES + 4] = 3;
        assert_eq!(first_difference(&zeros, &marked), Some(PART_BYTES - 1));
        assert!(contains(&marked, &[1, 2]) && !contains(&marked, &[2, 1]));

        let mut second = zeros.clone();
        copy(&mut second, &marked);
        assert!(second == marked && first_difference(&second, &marked).is_none());
        assert_eq!(hash(&second), hash(&marked));
        second[..2 * PART_BYTES].rotate_left(PART_BYTES);
        assert_ne!(hash(&second), hash(&marked));
    }
}
