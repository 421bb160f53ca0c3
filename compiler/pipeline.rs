//! Which passes run at each point of a build.
//!
//! `opt -load-pass-plugin=FILE -passes=ferry-NAME` runs a point, or one pass alone, by its name here.

use crate::device::{link, repair, tune};
use crate::ir::{self, Module, Passes, Value};
use crate::openmp::{Gpu, Side};
use crate::refusal::{Refusal, Result};
use crate::{contents, entries, host, libraries, own_names, runtime, sim};

struct Stage {
    module: Module,
    passes: Passes,
    optimises: bool,
}

impl Stage {
    fn run(&self, name: &str) -> Result {
        let Self { module, passes, .. } = *self;
        match name {
            "compile" => self.compile()?,
            "simplify" => self.simplify()?,
            "end-compile" => self.end_compile()?,
            // No optimiser will see this code again.
            "final" if self.optimises && Side::of(module) == Side::Host => {
                self.run("late-waits")?
            }
            "link" if Gpu::of(module).is_some() => self.link()?,
            "end-link" if Gpu::of(module).is_some() => self.end_link()?,
            "final" | "link" | "end-link" => {}

            "own-names" => own_names::run(module),

            "initial-device" => host::initial_device::run(module),
            "end-pointers" => host::end_pointers::run(module),
            "task-reductions" => host::task_reductions::run(module),
            "library-entries" => host::library_entries::run(module),
            "late-waits" => host::late_waits::run(module),
            "data-device" => host::data_device::run(module),
            "fortran-addresses" => host::fortran_addresses::run(module),
            "fortran-optional" => host::fortran_optional::run(module),
            "fortran-units" => host::fortran_units::run(module),
            "fortran-values" => host::fortran_values::run(module),
            "fortran-host-teams" => host::fortran_teams::run(module),
            "strided-update" => host::strided_update::run(module)?,
            "unified-heap" => host::unified_heap::run(module),
            "shared-scalars" => host::shared_scalars::run(module)?,

            "argument-memory" => repair::argument_memory::run(module),
            "scan" => repair::scan::run(module)?,
            "loop-counters" => repair::loop_counters::run(module),
            "lone-threads" => repair::lone_threads::run(module),
            "unit-chunks" => repair::unit_chunks::run(module),
            "stolen-chunks" => repair::stolen_chunks::run(module),
            "indirect-calls" => repair::indirect_calls::run(module),
            "virtual-tables" => repair::virtual_tables::run(module),
            "fortran-locks" => repair::fortran_locks::run(module),
            "fortran-lines" => repair::fortran_lines::run(module),
            "fortran-math" => repair::fortran_math::run(module, passes)?,
            "fortran-schedules" => repair::fortran_schedules::run(module)?,
            "fortran-reductions" => repair::fortran_reductions::run(module),
            "fortran-teams" => repair::fortran_teams::run(module)?,
            "reduction-words" => repair::reduction_words::run(module),
            "team-variables" => repair::team_variables::run(module)?,
            "last-iteration" => repair::last_iteration::run(module),
            "recursion" => repair::recursion::run(module),
            "static-destructors" => repair::static_destructors::run(module),
            "standard-streams" => repair::standard_streams::run(module),
            "linked-variables" => repair::linked_variables::run(module),
            "wide-atomics" => repair::wide_atomics::run(module)?,
            "local-tables" => repair::local_tables::run(module),
            "local-variables" => repair::local_variables::run(module),
            "tentative-variables" => repair::tentative_variables::run(module),
            "local-atomics" => repair::local_atomics::run(module)?,
            "narrow-stores" => repair::narrow_stores::run(module),
            "lock-turns" => repair::lock_turns::run(module),
            "probe-copies" => repair::guarded_copies::add_probes(module),
            "guarded-copies" => repair::guarded_copies::run(module),
            "guarded-stores" => repair::guarded_stores::run(module),
            "thread-limit" => repair::thread_limit::run(module),

            "mark" => link::marks::mark(module),
            "check-marks" => link::marks::check(module)?,
            "fortran-callbacks" => link::fortran_callbacks::run(module),
            "regions" => link::regions::run(module)?,
            "unanswered-calls" => link::unanswered_calls::run(module),
            "note-lines" => link::missing_functions::note_lines(module),
            "missing-functions" => link::missing_functions::check(module)?,
            "debugger-info" => link::debugger_info::run(module),
            "kernel-table" => link::kernel_table::run(module),
            "open-stacks" => link::open_stacks::run(module),
            "reach" => link::reach::run(module),
            "amd-image" => link::amd_image::run(module, passes)?,

            "kept-reductions" => tune::kept_reductions::run(module),
            "shared-arrays" => tune::shared_arrays::run(module),
            "captured-values" => tune::captured_values::run(module),
            "simd-loops" => tune::simd_loops::run(module),
            "take-restrict" => tune::restricted::take_marks(module, self.tunes()),
            "restricted" => tune::restricted::run(module, passes),
            "hold-math" => tune::math_calls::hold(module),
            "release-math" => tune::math_calls::release(module, passes),
            "team-bounds" => tune::team_bounds::run(module),
            "flat-loops" => tune::flat_loops::run(module),
            "independent-loops" => tune::independent_loops::run(module),
            "fortran-captures" => tune::fortran_captures::run(module, passes),
            "fortran-loops" => tune::fortran_loops::run(module, passes),
            "choose-subscripts" => tune::subscripts::choose(module),
            "subscripts" => tune::subscripts::run(module, passes),
            "batches" => tune::batches::run(module, passes),
            "register-budget" if tune::is_turned_off(module) => {}
            "register-budget" => tune::register_budget::run(module),
            "remove-notes" => tune::notes::remove(module),
            "single-chunks" => tune::single_chunks::run(module),
            "needless-lookups" => tune::needless_lookups::run(module),
            "team-state" => tune::team_state::run(module, passes),

            "lend" => libraries::lend::run(module),
            "export-functions" => libraries::lend::export_functions(module),
            "carry" => libraries::carry::run(module),
            "borrow" => libraries::borrow::run(module, passes),

            "runtime-prepare" => runtime::prepare::run(module),
            "runtime-export" => runtime::export::run(module)?,
            "runtime-per-object" => runtime::export::keep_for_objects(module),
            "contents" => contents::print(module)?,
            _ => match name.strip_prefix("sim-") {
                Some(architecture) => sim::run(module, architecture)?,
                None => return Err(Refusal::new(format!("Ferry has no pass named `{name}`"))),
            },
        }
        Ok(())
    }

    fn run_all(&self, names: &[&str]) -> Result {
        names.iter().try_for_each(|name| self.run(name))
    }

    /// One file's code for the host or for a device, as the front end left it.
    fn compile(&self) -> Result {
        // Bitcode that is compiled again.
        if link::marks::is_marked(self.module) {
            return Ok(());
        }
        self.run("own-names")?;
        match Side::of(self.module) {
            Side::Host => self.run_all(&[
                "strided-update",
                "shared-scalars",
                "initial-device",
                "fortran-addresses",
                "fortran-optional",
                "fortran-values",
                "data-device",
                "scan",
                "loop-counters",
                "stolen-chunks",
                "unit-chunks",
                "lone-threads",
                "fortran-host-teams",
                "task-reductions",
                "end-pointers",
                "library-entries",
                "virtual-tables",
                "local-variables",
                "mark",
            ]),
            Side::HostDevice => self.run_all(&[
                "fortran-schedules",
                "scan",
                "loop-counters",
                "stolen-chunks",
                "unit-chunks",
                "lone-threads",
                "indirect-calls",
                "fortran-units",
                "standard-streams",
                "linked-variables",
                "virtual-tables",
                "local-variables",
                "export-functions",
                "mark",
            ]),
            Side::Gpu => {
                tune::take_setting(self.module);
                self.run_all(&[
                    "take-restrict",
                    "argument-memory",
                    "fortran-schedules",
                    "fortran-lines",
                    "fortran-locks",
                    "scan",
                    "loop-counters",
                    "indirect-calls",
                    "virtual-tables",
                    "local-variables",
                    "tentative-variables",
                    "static-destructors",
                    "standard-streams",
                    "linked-variables",
                    "unanswered-calls",
                    "wide-atomics",
                    "reduction-words",
                    "team-variables",
                ])?;
                self.run_all(if self.tunes() { &["fortran-captures"] } else { &[] })?;
                self.run_all(&[
                    "fortran-teams",
                    "fortran-reductions",
                    "last-iteration",
                    "recursion",
                    "fortran-math",
                    "note-lines",
                    "mark",
                ])?;
                self.tune()?;
                self.run_all(if self.optimises { &["probe-copies"] } else { &[] })
            }
        }
    }

    fn tunes(&self) -> bool {
        self.optimises && !tune::is_turned_off(self.module)
    }

    fn tune(&self) -> Result {
        if !self.tunes() {
            return Ok(());
        }
        self.run_all(&[
            "fortran-loops",
            "choose-subscripts",
            "simd-loops",
            "team-bounds",
            "captured-values",
            "shared-arrays",
            "kept-reductions",
            "flat-loops",
            "single-chunks",
            "independent-loops",
        ])
    }

    /// Just after LLVM's OpenMP pass. Without LTO that has settled the kernels' modes.
    fn simplify(&self) -> Result {
        self.run_all(&["guarded-copies", "local-tables"])?;
        if Side::of(self.module) == Side::Gpu && self.tunes() {
            self.run("hold-math")?;
        }
        if runtime::is_linked_into(self.module) {
            self.run_all(&[
                "check-marks",
                "guarded-stores",
                "thread-limit",
                "regions",
                "remove-notes",
            ])?;
            link::llvm_openmp::release_copy_of_runtime(self.module, self.passes);
        }
        link::llvm_openmp::skip_for_each_function(self.module);
        Ok(())
    }

    fn end_compile(&self) -> Result {
        link::llvm_openmp::restore_flags(self.module);
        if Side::of(self.module) == Side::Host {
            self.run_all(&["unified-heap", "carry"])?;
            entries::keep_through_the_link(self.module);
        }
        if runtime::is_linked_into(self.module) {
            return self.run_all(&["local-atomics", "narrow-stores"]);
        }
        self.run_all(if Side::of(self.module) == Side::Gpu { &["lend"] } else { &[] })
    }

    /// A GPU's whole image, with the device runtime.
    fn link(&self) -> Result {
        let Self { module, passes, optimises } = *self;
        self.run_all(&[
            "borrow",
            "check-marks",
            "fortran-callbacks",
            "lock-turns",
            "recursion",
            "needless-lookups",
        ])?;
        repair::virtual_tables::drop_if_unused(module);
        link::llvm_openmp::hold_runtime(module, passes);
        if optimises {
            self.run("probe-copies")?;
            link::llvm_openmp::settle_modes(module, passes);
        }
        self.run_all(&["guarded-stores", "guarded-copies", "thread-limit", "regions"])?;
        link::llvm_openmp::release_runtime(module, passes);
        if optimises {
            self.run("team-state")?;
            link::llvm_openmp::run_for_the_last_time(module, passes);
        }
        Ok(())
    }

    fn end_link(&self) -> Result {
        link::llvm_openmp::restore_flags(self.module);
        if self.optimises {
            tune::team_state::run_again(self.module, self.passes);
            self.run_all(&[
                "subscripts",
                "batches",
                "remove-notes",
                "restricted",
                "register-budget",
                "reach",
                "debugger-info",
            ])?;
        }
        self.run_all(&[
            "remove-notes",
            "local-atomics",
            "narrow-stores",
            "open-stacks",
            "kernel-table",
            "amd-image",
            "missing-functions",
        ])
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ferry_run(
    name: *const u8,
    length: usize,
    module: Module,
    passes: Passes,
    optimises: bool,
) {
    // SAFETY: `plugin.cpp` passes a string.
    let name = String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(name, length) });
    // Not through LLVM's diagnostics, after which some of the tools carry on.
    if let Err(refusal) = (Stage { module, passes, optimises }).run(&name) {
        eprintln!("{refusal}");
        ir::fail();
    }
}

/// Runs between LLVM's own passes over a function. Says whether it changed any instruction.
#[unsafe(no_mangle)]
extern "C" fn ferry_run_on_function(function: Value) -> bool {
    repair::local_tables::run_on(function)
        | tune::needless_lookups::run_on(function)
        | tune::notes::remove_lone_steps(function)
}
