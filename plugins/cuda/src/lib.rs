//! Runs cubins, PTX and bitcode on NVIDIA GPUs, through the driver API.
//!
//! - The driver is opened at run time, and only functions of CUDA 12.0 are needed.
//! - Each device uses its primary context, so memory and streams can be shared with code that
//!   uses the CUDA runtime. A context that the caller made current stays current.
//! - Memory comes from `cuMemAlloc`: GPU-aware MPI cannot share the stream-ordered kinds.

mod batch;
mod code;
mod context;
mod describe;
mod device;
mod driver;
mod fence;
mod fixed;
mod graph;
mod launch;
mod lead;
mod lifetime_kernels;
mod limits;
mod marks;
mod module;
mod own_kernels;
mod placement;
mod queue;
mod replay;
mod shutdown;

use std::sync::Arc;

use ferry_plugin_api::{Device, DeviceInfo, DeviceOptions, Error, ErrorKind, Plugin, Result};

pub use crate::shutdown::postpone_shutdown;

use crate::driver::{Driver, call, query};

pub fn start() -> Result<Box<dyn Plugin>> {
    let driver = Arc::new(Driver::open()?);
    // SAFETY: zero is the only valid flag.
    unsafe { call!(driver, cuInit(0)) }.map_err(|cause| {
        Error::new(ErrorKind::Unavailable, format!("NVIDIA's driver did not start: {cause}"))
    })?;
    // SAFETY: the driver has started.
    let count = unsafe { query!(driver, cuDeviceGetCount()) }?;
    if count == 0 {
        return Err(Error::new(ErrorKind::Unavailable, "NVIDIA's driver finds no GPU"));
    }
    let devices =
        (0..count).map(|ordinal| describe::describe(&driver, ordinal)).collect::<Result<_>>()?;
    Ok(Box::new(CudaPlugin { driver, devices }))
}

struct CudaPlugin {
    driver: Arc<Driver>,
    devices: Vec<DeviceInfo>,
}

impl Plugin for CudaPlugin {
    fn devices(&self) -> &[DeviceInfo] {
        &self.devices
    }

    fn open(&self, index: usize, options: &DeviceOptions) -> Result<Box<dyn Device>> {
        Ok(Box::new(device::CudaDevice::open(
            self.driver.clone(),
            index as i32,
            &self.devices[index],
            options,
        )?))
    }
}
