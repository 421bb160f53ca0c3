//! The `printf` that NVIDIA's driver supplies.

use ferry_kernel_output::Arguments;

/// The memory that a kernel may read.
pub trait Readable {
    type Fault;

    fn read<const N: usize>(&mut self, address: u64) -> Result<[u8; N], Self::Fault>;

    fn read_string(&mut self, address: u64, limit: usize) -> Result<Vec<u8>, Self::Fault>;
}

/// Gives the number of arguments, as CUDA's `printf` does.
pub fn print<M: Readable>(memory: &mut M, format: u64, arguments: u64) -> Result<u64, M::Fault> {
    if format == 0 {
        return Ok(u64::MAX);
    }
    let format = memory.read_string(format, usize::MAX)?;
    let mut arguments = InMemory { memory, next: arguments, count: 0 };
    ferry_kernel_output::write(&ferry_kernel_output::format(&format, &mut arguments)?);
    Ok(arguments.count)
}

struct InMemory<'a, M> {
    memory: &'a mut M,
    next: u64,
    count: u64,
}

impl<M: Readable> InMemory<'_, M> {
    fn take<const N: usize>(&mut self) -> Result<[u8; N], M::Fault> {
        let address = self.next.next_multiple_of(N as u64);
        self.next = address + N as u64;
        self.count += 1;
        self.memory.read(address)
    }
}

impl<M: Readable> Arguments for InMemory<'_, M> {
    type Error = M::Fault;

    fn int(&mut self) -> Result<i32, M::Fault> {
        self.take().map(i32::from_ne_bytes)
    }

    fn wide(&mut self) -> Result<u64, M::Fault> {
        self.take().map(u64::from_ne_bytes)
    }

    fn text(&mut self, limit: usize) -> Result<Vec<u8>, M::Fault> {
        match self.wide()? {
            0 => Ok(b"(null)".to_vec()),
            address => self.memory.read_string(address, limit),
        }
    }
}
