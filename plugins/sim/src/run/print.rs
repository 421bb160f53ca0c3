//! The `printf` that NVIDIA's driver supplies.

use ferry_kernel_output::Arguments;

use super::processor::{Fault, Processor};

/// Gives the number of arguments, as CUDA's `printf` does.
pub fn print(processor: &mut Processor<'_>, format: u64, arguments: u64) -> Result<u64, Fault> {
    if format == 0 {
        return Ok(u64::MAX);
    }
    let format = processor.read_string(format, usize::MAX)?;
    let mut arguments = InMemory { processor, next: arguments, count: 0 };
    ferry_kernel_output::write(&ferry_kernel_output::format(&format, &mut arguments)?);
    Ok(arguments.count)
}

struct InMemory<'p, 'a> {
    processor: &'p mut Processor<'a>,
    next: u64,
    count: u64,
}

impl InMemory<'_, '_> {
    fn take<const N: usize>(&mut self) -> Result<[u8; N], Fault> {
        let address = self.next.next_multiple_of(N as u64);
        self.next = address + N as u64;
        self.count += 1;
        self.processor.read(address)
    }
}

impl Arguments for InMemory<'_, '_> {
    type Error = Fault;

    fn int(&mut self) -> Result<i32, Fault> {
        self.take().map(i32::from_ne_bytes)
    }

    fn wide(&mut self) -> Result<u64, Fault> {
        self.take().map(u64::from_ne_bytes)
    }

    fn text(&mut self, limit: usize) -> Result<Vec<u8>, Fault> {
        match self.wide()? {
            0 => Ok(b"(null)".to_vec()),
            address => self.processor.read_string(address, limit),
        }
    }
}
