//! What a stream can be asked to do.

use ferry_mapping::{Direction, RowsTransfer, Source, Transfer};
use ferry_plugin_api::{DeviceAddress, Place, Rect, RectSide};

use crate::grid::{Geometry, Grid, Kernel};

/// A stream may reorder the transfers in a list, and drop those that repeat others.
pub enum Command<'a> {
    Upload(&'a mut Vec<Transfer<Source>>, HostAccess),
    Download(&'a mut Vec<Transfer<usize>>, HostAccess),
    /// Brings the bytes as far as the stream's own buffer, if they all fit, and no further until
    /// [`Stream::deliver`](crate::Stream::deliver).
    Prefetch(&'a mut Vec<Transfer<usize>>),
    Rows(Direction, &'a [RowsTransfer]),
    Launch(Launch<'a>),
    Copy {
        to: Place,
        from: Place,
        bytes: usize,
    },
    CopyRect {
        to: RectSide,
        from: RectSide,
        rect: Rect,
    },
    Fill {
        start: DeviceAddress,
        value: u8,
        bytes: usize,
    },
}

/// When a transfer uses the host's side.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HostAccess {
    /// At any time from the submission to the next wait.
    UntilWait,
    /// When its turn comes on the device. The host's side is pinned.
    InTurn,
}

#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub kernel: &'a Kernel,
    pub geometry: &'a Geometry,
    pub grid: Grid,
    /// The program's. The stream puts the runtime's own before them.
    pub arguments: &'a [u64],
    /// Nothing needs it to start before the stream's next wait or other command.
    pub may_be_held: bool,
}
