//! A map that is quick when an instruction asks for the key that it asked for last.

use ferry_sim_abi::Access;
use rustc_hash::FxHashMap;

const SLOTS: usize = 128;

pub struct Recent<T> {
    pub all: FxHashMap<u64, T>,
    last: [Option<(u64, T)>; SLOTS],
}

impl<T: Copy> Default for Recent<T> {
    fn default() -> Self {
        Self { all: FxHashMap::default(), last: [None; _] }
    }
}

impl<T: Copy> Recent<T> {
    #[inline]
    pub fn get(&mut self, key: u64, asker: Access, make: impl FnOnce() -> T) -> T {
        let slot = asker.slot() % SLOTS;
        match self.last[slot] {
            Some((known, value)) if known == key => value,
            _ => self.look_up(key, slot, make),
        }
    }

    #[cold]
    fn look_up(&mut self, key: u64, slot: usize, make: impl FnOnce() -> T) -> T {
        self.last[slot].insert((key, *self.all.entry(key).or_insert_with(make))).1
    }
}
