//! All that depends on a release of LLVM, for each release whose programs Ferry runs.

/// How a compiler's code calls the host runtime, and how its kernels are to be called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Convention {
    /// The number with which a region's arguments start.
    pub arguments_version: u32,
    /// A kernel takes its launch's environment last and not first. A null list item holds the place.
    pub environment_is_last: bool,
    /// A host device's kernel takes one array, of pointers to its arguments.
    pub host_takes_pointers: bool,
    /// A strided section's offsets count bytes and not elements, and its last dimension is bytes.
    pub strides_count_bytes: bool,
    /// LLVM's device runtime takes a [`SizedLaunchEnvironment`](crate::SizedLaunchEnvironment), with a
    /// record for each team. A kernel's configuration ends before `reduction_record_count`.
    pub environment_is_sized: bool,
}

const SINCE_19: Convention = Convention {
    arguments_version: 3,
    environment_is_last: false,
    host_takes_pointers: false,
    strides_count_bytes: false,
    environment_is_sized: false,
};

const SINCE_23: Convention = Convention {
    arguments_version: 5,
    environment_is_last: true,
    host_takes_pointers: true,
    strides_count_bytes: true,
    environment_is_sized: true,
};

pub struct Release {
    pub number: u32,
    /// The name by which its programs load the host runtime.
    pub library: &'static str,
    pub convention: &'static Convention,
}

/// Oldest first, with no gaps.
pub const RELEASES: [Release; 5] = [
    Release { number: 19, library: "libomptarget.so.19.1", convention: &SINCE_19 },
    Release { number: 20, library: "libomptarget.so.20.1", convention: &SINCE_19 },
    Release { number: 21, library: "libomptarget.so.21.1", convention: &SINCE_19 },
    OWN,
    Release { number: 23, library: "libomptarget.so.23.1", convention: &SINCE_23 },
];

/// The one that the compiler stage is built for. Older tools cannot read its bitcode.
pub const OWN: Release =
    Release { number: 22, library: "libomptarget.so.22.1", convention: &SINCE_19 };

/// A routine that [`OWN`]'s `omp.h` declares and its libomp has, and that Debian's older libomp lacks.
pub const NEWEST_LIBOMP_ROUTINE: &str = "omp_get_device_memspace";

impl Convention {
    #[inline]
    pub fn with_arguments(version: u32) -> Option<&'static Self> {
        RELEASES.iter().map(|it| it.convention).find(|it| it.arguments_version == version)
    }
}

/// Prints the sentence that names the releases.
pub struct Served;

impl core::fmt::Display for Served {
    #[inline]
    fn fmt(&self, out: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        let [oldest, .., newest] = &RELEASES;
        write!(out, "Ferry serves clang and flang {} to {}.", oldest.number, newest.number)
    }
}
