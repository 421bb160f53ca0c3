//! A construct as the layers below take it, and the commands that its plan comes to.

use ferry_contract::llvm::Convention;
use ferry_engine::{Command, Geometry, HostAccess};
use ferry_mapping::{Argument, Clauses, Direction, Lifetime, Lookup, Modifiers, Plan};
use ferry_terms::address::HostRange;
use ferry_terms::error::{Error, Result};
use ferry_terms::source::Text;

use crate::device::Device;

#[derive(Clone, Copy)]
pub enum Action {
    EnterData,
    ExitData,
    Update,
    /// `host_address` is what the host knows the kernel by.
    Region {
        host_address: usize,
        convention: &'static Convention,
        geometry: Geometry,
    },
}

/// Kept from one construct to the next, so that its lists need no allocation.
#[derive(Default)]
pub struct Workspace {
    pub clauses: Clauses,
    pub plan: Plan,
    pub(crate) arguments: Vec<u64>,
}

impl Workspace {
    #[inline]
    pub(crate) fn set_arguments(&mut self) {
        self.arguments.clear();
        self.arguments.extend(self.clauses.arguments.iter().map(|argument| match *argument {
            Argument::Literal(value, _) => value,
            Argument::Mapped(index) => self.plan.addresses[index],
            Argument::Private(index) => self.plan.private_addresses[index],
        }));
    }
}

/// Those of the plan's copies that go one way.
#[inline]
pub fn copies(
    plan: &mut Plan,
    direction: Direction,
    access: HostAccess,
) -> impl Iterator<Item = Command<'_>> {
    let (plain, rows) = match direction {
        Direction::ToDevice => (
            (!plan.uploads.is_empty()).then_some(Command::Upload(&mut plan.uploads, access)),
            &plan.row_uploads,
        ),
        Direction::FromDevice => (
            (!plan.downloads.is_empty()).then_some(Command::Download(&mut plan.downloads, access)),
            &plan.row_downloads,
        ),
    };
    plain.into_iter().chain((!rows.is_empty()).then_some(Command::Rows(direction, rows)))
}

/// A copy would crash on an item that is device memory already.
pub fn check_is_on_host(device: &Device, clauses: &Clauses) -> Result<()> {
    let copied = clauses.items.iter().filter(|it| it.has(Modifiers::TO | Modifiers::FROM));
    let is_wrong = |start| device.has_alone(start) && !is_associated(device, start);
    match copied.filter(|item| !item.range.is_empty()).find(|item| is_wrong(item.range.start)) {
        None => Ok(()),
        Some(item) => Err(Error::new(format!("{} names memory that is already", item.clause()))
            .note(
                "Only the host's data can be mapped. Pass a device's pointer with is_device_ptr.",
            )),
    }
}

fn is_associated(device: &Device, start: usize) -> bool {
    let lookup = Lookup::new(start, HostRange::at(start), Text::default());
    device.table.lock().view_of(lookup).is_some_and(|it| it.lifetime == Lifetime::Associated)
}
