//! Fortran's output statements. Threads' parts arrive mixed, so each is run only when it is whole.

use std::ffi::{CString, c_char};
use std::ptr::null;

use ferry_contract::call::{
    FORTRAN_END_STATEMENT, FORTRAN_GET_MESSAGE, FORTRAN_OUTPUT, FORTRAN_SPECIFIERS,
    FORTRAN_STATEMENTS, FortranStatement,
};
use ferry_kernel_output::Arguments;
use ferry_terms::error::Result;
use rustc_hash::FxHashMap;

use crate::message::{Reply, Units, damaged};
use crate::{Host, invoke};

/// `CFI_cdesc_t`, of rank one.
#[repr(C)]
struct Descriptor {
    base: *const u8,
    element_bytes: usize,
    version: i32,
    rank: u8,
    type_code: u8,
    attributes: [u8; 2],
    /// The lower bound, the extent and the stride.
    dimension: [usize; 3],
}

enum Part {
    Specifier { index: usize, number: u64, text: Vec<u8> },
    Item { type_code: u8, element_bytes: usize, count: usize, bytes: Vec<u8> },
}

struct Statement {
    kind: usize,
    /// Or the length of an internal file.
    unit: u64,
    line: i32,
    /// The device's address of an internal file, or zero.
    variable: u64,
    file: CString,
    format: Vec<u8>,
    parts: Vec<Part>,
    outcome: Option<Reply>,
}

/// Those that have begun, by the position of their first message.
#[derive(Default)]
pub struct Statements(FxHashMap<u64, Statement>);

impl Statements {
    pub fn begin(&mut self, position: u64, units: &mut Units<'_>) -> Result<Reply> {
        let statement = Statement {
            kind: units.one_of(&FORTRAN_STATEMENTS)?.0,
            unit: units.unit()?,
            line: units.int()?,
            variable: units.wide()?,
            file: CString::new(units.bytes()?).unwrap_or_default(),
            format: units.bytes()?,
            parts: Vec::new(),
            outcome: None,
        };
        self.0.insert(position, statement);
        Ok(Reply::default())
    }

    fn find(&mut self, units: &mut Units<'_>) -> Result<&mut Statement> {
        self.0.get_mut(&units.unit()?).ok_or_else(damaged)
    }

    pub fn specify(&mut self, units: &mut Units<'_>) -> Result<Reply> {
        let (statement, index) = (self.find(units)?, units.one_of(&FORTRAN_SPECIFIERS)?.0);
        statement.parts.push(Part::Specifier {
            index,
            number: units.wide()?,
            text: units.bytes()?,
        });
        Ok(Reply::default())
    }

    pub fn add_item(&mut self, units: &mut Units<'_>) -> Result<Reply> {
        let statement = self.find(units)?;
        let (type_code, element_bytes) = (units.unit()? as u8, units.unit()? as usize);
        let (mut bytes, mut count) = (Vec::new(), 0);
        while !units.0.is_empty() {
            bytes.extend(
                Some(units.bytes()?).filter(|it| it.len() == element_bytes).ok_or_else(damaged)?,
            );
            count += 1;
        }
        statement.parts.push(Part::Item { type_code, element_bytes, count, bytes });
        Ok(Reply::default())
    }

    pub fn message(&mut self, units: &mut Units<'_>, host: &dyn Host) -> Result<Reply> {
        let (statement, mut bytes) = (self.find(units)?, vec![b' '; units.unit()? as usize]);
        let outcome = statement.run(Some(&mut bytes), host)?;
        bytes.truncate(if outcome.value == 0 { 0 } else { usize::MAX });
        statement.outcome = Some(outcome);
        Ok(Reply { bytes, ..Reply::default() })
    }

    pub fn end(&mut self, units: &mut Units<'_>, host: &dyn Host) -> Result<Reply> {
        let mut statement = self.0.remove(&units.unit()?).ok_or_else(damaged)?;
        statement.outcome.take().map_or_else(|| statement.run(None, host), Ok)
    }
}

impl Statement {
    fn run(&self, message: Option<&mut [u8]>, host: &dyn Host) -> Result<Reply> {
        let mut bytes = vec![b' '; if self.variable == 0 { 0 } else { self.unit as usize }];
        // SAFETY: these are flang's signatures, and all that they are given outlasts the statement.
        let status = unsafe {
            let handle = self.begin(&mut bytes, host)?;
            self.parts.iter().try_for_each(|part| part.add_to(handle, host))?;
            if let Some(text) = message {
                invoke!(host, FORTRAN_GET_MESSAGE, (handle => usize, text.as_mut_ptr() => *mut u8, text.len() => usize) -> ());
            }
            invoke!(host, FORTRAN_END_STATEMENT, (handle => usize) -> i32)
        };
        Ok(Reply { value: status.into(), address: self.variable, bytes })
    }

    /// # Safety
    /// `variable` outlasts the statement.
    unsafe fn begin(&self, variable: &mut [u8], host: &dyn Host) -> Result<usize> {
        const FORMATTED: usize = FortranStatement::Formatted as usize;
        const INTERNAL_LIST: usize = FortranStatement::InternalList as usize;
        const INTERNAL_FORMATTED: usize = FortranStatement::InternalFormatted as usize;
        type Name = *const c_char;
        type Text = *const u8;
        let (name, unit) = (FORTRAN_STATEMENTS[self.kind], self.unit as i32);
        let (file, line) = (self.file.as_ptr(), self.line);
        let (format, length) = (self.format.as_ptr(), self.format.len());
        let (start, bytes) = (variable.as_mut_ptr(), variable.len());
        // SAFETY: as in `run`. A format's descriptor and the scratch area may be null.
        Ok(unsafe {
            match self.kind {
                FORMATTED => invoke!(host, name, (
                    format => Text, length => usize, null() => Text, unit => i32, file => Name, line => i32
                ) -> usize),
                INTERNAL_LIST => invoke!(host, name, (
                    start => *mut u8, bytes => usize, null() => Text, 0 => usize, file => Name, line => i32
                ) -> usize),
                INTERNAL_FORMATTED => invoke!(host, name, (
                    start => *mut u8, bytes => usize, format => Text, length => usize, null() => Text,
                    null() => Text, 0 => usize, file => Name, line => i32
                ) -> usize),
                _ => invoke!(host, name, (unit => i32, file => Name, line => i32) -> usize),
            }
        })
    }
}

impl Part {
    /// # Safety
    /// `handle` is of a statement that has begun.
    unsafe fn add_to(&self, handle: usize, host: &dyn Host) -> Result<()> {
        // SAFETY: the caller's contract. After an error, the runtime passes over the other parts.
        unsafe {
            match *self {
                Self::Specifier { index: 0, number, .. } => {
                    let [a, b, c, d, e] = [0, 1, 2, 3, 4].map(|bit| number >> bit & 1 != 0);
                    invoke!(host, FORTRAN_SPECIFIERS[0], (
                        handle => usize, a => bool, b => bool, c => bool, d => bool, e => bool
                    ) -> ());
                }
                Self::Specifier { index: index @ (1 | 2), number, .. } => {
                    invoke!(host, FORTRAN_SPECIFIERS[index], (handle => usize, number => u64) -> bool);
                }
                Self::Specifier { index, ref text, .. } => {
                    invoke!(host, FORTRAN_SPECIFIERS[index], (
                        handle => usize, text.as_ptr() => *const u8, text.len() => usize
                    ) -> bool);
                }
                Self::Item { type_code, element_bytes, count, ref bytes } => {
                    const VERSION: i32 = 20_240_719;
                    // `malloc` has aligned them for any type.
                    let item = Descriptor {
                        base: bytes.as_ptr(),
                        element_bytes,
                        version: VERSION,
                        rank: 1,
                        type_code,
                        attributes: [0; 2],
                        dimension: [1, count, element_bytes],
                    };
                    invoke!(host, FORTRAN_OUTPUT, (handle => usize, &item => *const Descriptor) -> bool);
                }
            }
        }
        Ok(())
    }
}
