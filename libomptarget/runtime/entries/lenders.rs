//! Finds what an image borrows in the images of the shared libraries that were loaded before its own.

use std::sync::Arc;

use ferry_contract::lending::{MARK_PREFIX, POINTER_PREFIX};
use ferry_terms::error::{Error, Result};

use crate::device::Device;
use crate::library::Library;

/// A library's image on the device.
pub trait Lender: Send + Sync {
    fn address_of(&self, name: &str) -> Result<Option<u64>>;
    fn pointer_in(&self, device: &Device, name: &str) -> Result<Option<u64>>;
}

pub struct Lenders<'a> {
    device: &'a Device,
    borrower: &'a Library,
    /// The latest first, as the likeliest to be the borrower's own dependency.
    earlier: Vec<Arc<Library>>,
    load: &'a dyn Fn(&Library) -> Result<Arc<dyn Lender>>,
    /// They must stay loaded as long as the borrower.
    pub used: Vec<Arc<dyn Lender>>,
}

impl<'a> Lenders<'a> {
    pub fn new(
        device: &'a Device,
        borrower: &'a Library,
        load: &'a dyn Fn(&Library) -> Result<Arc<dyn Lender>>,
    ) -> Self {
        let all = device.program.libraries.libraries().into_iter();
        let earlier = all.filter(|it| it.id < borrower.id).rev().collect();
        Self { device, borrower, earlier, load, used: Vec::new() }
    }

    fn find(&mut self, name: &str) -> Result<Option<u64>> {
        let target = self.device.info().target;
        for library in self.earlier.iter().filter(|it| it.may_define(name, target)) {
            let lender = (self.load)(library)?;
            let found = match name.starts_with(POINTER_PREFIX) {
                true => lender.pointer_in(self.device, name)?,
                false => lender.address_of(name)?,
            };
            if found.is_some() {
                self.used.push(lender);
                return Ok(found);
            }
        }
        Ok(None)
    }

    /// For a host device. The dynamic linker would bind these to the host's own copies.
    pub fn substitutes(&mut self, image: &[u8]) -> Result<Vec<(String, usize)>> {
        let mut found = Vec::new();
        if self.device.is_the_host() && !self.earlier.is_empty() {
            for name in ferry_image::imports_of(image) {
                found.extend(self.find(&name)?.map(|address| (name, address as usize)));
            }
        }
        Ok(found)
    }

    /// For a GPU, from the image's [`ferry_contract::lending::NAMES_SYMBOL`].
    pub fn addresses(&mut self, names: &[u8]) -> Result<Vec<u64>> {
        let (names, borrower) = (String::from_utf8_lossy(names), self.borrower);
        let (marks, variables): (Vec<_>, Vec<_>) =
            names.trim_end_matches('\0').lines().partition(|it| it.starts_with(MARK_PREFIX));
        if !marks
            .iter()
            .all(|mark| self.earlier.iter().any(|it| it.host_symbols.contains_key(*mark)))
        {
            let what = format!(
                "the kernels of {} have a shared library's functions as they no longer are",
                borrower.path()
            );
            return Err(Error::new(what).note("That library has changed. Link with it again."));
        }
        let address = |name| {
            self.find(name)?.ok_or_else(|| {
                Error::new(format!(
                    "the kernels of {} use `{name}`, which no library has",
                    borrower.path()
                ))
                .note("The library that had it has changed, or has no code for this device.")
            })
        };
        variables.into_iter().map(address).collect()
    }
}
