//! What ordinary code calls in its language's own library, often without the programmer seeing it.

mod c;
mod complex;
mod cxx;
mod error_directive;
mod fortran;
