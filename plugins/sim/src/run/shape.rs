//! The size of a launch.

use ferry_plugin_api::{Error, ErrorKind, Result};
use ferry_sim_abi::DYNAMIC_SHARED_BYTES;

#[derive(Clone, Copy)]
pub struct Shape {
    pub teams: [u32; 3],
    pub threads: [u32; 3],
    pub shared_bytes: u32,
}

impl Shape {
    pub fn check(&self) -> Result<()> {
        if self.shared_bytes > DYNAMIC_SHARED_BYTES {
            let message = format!(
                "{} bytes of dynamic team-shared memory is more than the simulator's \
             {DYNAMIC_SHARED_BYTES}",
                self.shared_bytes
            );
            return Err(Error::new(ErrorKind::OutOfMemory, message));
        }
        Ok(())
    }

    pub fn team_count(&self) -> u64 {
        self.teams.iter().map(|&extent| u64::from(extent)).product()
    }

    pub fn thread_count(&self) -> u32 {
        self.threads.iter().product()
    }
}

/// The x, y and z of the `index`th of a block, counted with x fastest.
pub fn coordinates(index: u64, [x, y, _]: [u32; 3]) -> [u32; 3] {
    let (x, y) = (u64::from(x), u64::from(y));
    [index % x, index / x % y, index / x / y].map(|coordinate| coordinate as u32)
}
