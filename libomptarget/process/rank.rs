//! Which MPI rank this process is, as its launcher tells it.
//!
//! The environment is read and not MPI itself: Ferry links no MPI, and a device may be needed
//! before `MPI_Init`.

use std::sync::LazyLock;

/// For each launcher, the variable of the rank in the job and that of the rank on this machine.
/// Slurm comes last, since an `mpirun` inside an allocation passes on its own daemon's.
const LAUNCHERS: [(&str, &str); 3] = [
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK"),
    // Hydra, the launcher of MPICH and of the libraries that derive from it.
    ("PMI_RANK", "MPI_LOCALRANKID"),
    ("SLURM_PROCID", "SLURM_LOCALID"),
];

/// The rank in `MPI_COMM_WORLD`, or `None` if no launcher started the process.
pub fn rank() -> Option<usize> {
    static RANK: LazyLock<Option<usize>> =
        LazyLock::new(|| LAUNCHERS.iter().find_map(|(in_job, _)| number(in_job)));
    *RANK
}

/// The rank among those on this machine.
pub fn local_rank() -> Option<usize> {
    LAUNCHERS.iter().find_map(|(_, on_machine)| number(on_machine))
}

fn number(variable: &str) -> Option<usize> {
    std::env::var(variable).ok()?.trim().parse().ok()
}

/// Rotates one kind's devices, so that the first is another for each rank on the machine.
///
/// Setting the default device would not do: that holds only for the thread that sets it.
pub fn put_own_first<T>(devices: &mut [T]) {
    if devices.is_empty() {
        return;
    }
    match (local_rank(), rank()) {
        (Some(local), _) => devices.rotate_left(local % devices.len()),
        // A run without a launcher is the one rank of its machine.
        (None, None) => {}
        (None, Some(_)) => log::warn!(
            "FERRY_DEVICE_PER_RANK has no effect, since the launcher gives no local rank\n  \
             Set one of {}.",
            LAUNCHERS.map(|(_, on_machine)| on_machine).join(", ")
        ),
    }
}
