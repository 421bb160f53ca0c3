//! Output on C++'s standard streams.

use ferry_contract::call::{CXX_OUTPUTS, CXX_STREAMS, CxxFormat, CxxOutput, CxxStream};
use ferry_kernel_output::Arguments;
use ferry_terms::error::Result;

use crate::message::{Reply, Units};
use crate::{Host, invoke};

/// The format that the device's copy of each stream last had. What kernels change is changed in the
/// host's too, so a stream has the format that the program last gave it on either side.
pub struct Streams([CxxFormat; CXX_STREAMS.len()]);

impl Default for Streams {
    fn default() -> Self {
        Self([CxxFormat::FIRST; _])
    }
}

fn change(stream: &mut CxxStream, old: CxxFormat, new: CxxFormat) {
    // Of each group, such as `dec`, `oct` and `hex`, one is set at a time.
    const GROUPS: [u32; 3] = [0x4a, 0xb0, 0x104];
    let changed = old.flags ^ new.flags;
    let changed = GROUPS.iter().filter(|&it| it & changed != 0).fold(changed, |all, it| all | it);
    stream.flags = stream.flags & !changed | new.flags & changed;
    if new.precision != old.precision {
        stream.precision = new.precision.into();
    }
    if new.width != 0 {
        stream.width = new.width.into();
    }
    if new.fill != old.fill {
        (stream.fill, stream.has_fill) = (new.fill, true);
    }
}

impl Streams {
    pub fn output(&mut self, units: &mut Units<'_>, host: &dyn Host) -> Result<Reply> {
        const DOUBLE: usize = CxxOutput::Double as usize;
        const PADDED: usize = CxxOutput::Padded as usize;
        const UNPADDED: usize = CxxOutput::Unpadded as usize;
        let ((index, name), (what, function)) =
            (units.one_of(&CXX_STREAMS)?, units.one_of(&CXX_OUTPUTS)?);
        let [flags, precision, width, fill] =
            [units.int()?, units.int()?, units.int()?, units.int()?];
        let format = CxxFormat { flags: flags as u32, precision, width, fill: fill as u8 };
        let (value, text, stream) = (units.wide()?, units.bytes()?, host.symbol(name)?);
        let old = std::mem::replace(&mut self.0[index], format);
        // SAFETY: these are libstdc++'s layout and signatures. An integer of any width is one register.
        unsafe {
            change(&mut *(stream as *mut CxxStream), old, format);
            match what {
                DOUBLE => {
                    invoke!(host, function, (stream => usize, f64::from_bits(value) => f64) -> usize)
                }
                PADDED | UNPADDED => invoke!(
                    host, function, (stream => usize, text.as_ptr() => *const u8, text.len() => usize) -> usize
                ),
                _ => invoke!(host, function, (stream => usize, value => u64) -> usize),
            }
        };
        Ok(Reply::default())
    }
}
