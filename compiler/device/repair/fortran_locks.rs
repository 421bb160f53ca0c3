//! Gives the lock of a Fortran `critical` the name that clang's has, since PTX allows no dot in one.
//!
//! ```text
//! @.gomp_critical_user_sum.var    ->    @_gomp_critical_user_sum$var
//! ```

use crate::ir::Module;

pub fn run(module: Module) {
    for lock in module.variables() {
        let name = lock.name();
        if let Some(own) =
            name.strip_prefix(".gomp_critical_user_").and_then(|it| it.strip_suffix(".var"))
        {
            lock.set_name(format!("_gomp_critical_user_{}$var", own.replace('.', "$")));
        }
    }
}
