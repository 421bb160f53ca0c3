//! Writes a function that stands in for one that only a GPU has.

use std::mem::offset_of;
use std::ops::Deref;

use ferry_sim_abi::{Context, Service};

use super::support::Support;
use crate::ir::{Builder, Type, Value};

pub struct Guest {
    pub builder: Builder,
    pub support: Support,
    pub context: Value,
    /// A number for the calling instruction.
    pub site: Value,
    pub arguments: Vec<Value>,
    pub result: Type,
}

impl Deref for Guest {
    type Target = Builder;

    fn deref(&self) -> &Builder {
        &self.builder
    }
}

impl Guest {
    /// The result of a function that has none.
    pub fn nothing(&self) -> Value {
        self.i32(0)
    }

    /// The bits of an argument, as an `i64`.
    pub fn word(&self, index: usize) -> Value {
        self.to_word(self.arguments[index])
    }

    /// The result that has the low bits of an `i64`.
    pub fn result_of(&self, word: Value) -> Value {
        if self.result.is_void() { word } else { self.word_as(word, self.result) }
    }

    /// The scheduler's reply.
    pub fn request(&self, service: Service, words: &[Value]) -> Value {
        self.support.request(self, self.context, service, words)
    }

    /// The same, as the result.
    pub fn ask(&self, service: Service, words: &[Value]) -> Value {
        self.result_of(self.request(service, words))
    }

    /// A `u32` of the [`Context`].
    pub fn field(&self, offset: usize) -> Value {
        self.load(self.int(32), self.offset(self.context, offset as i64))
    }

    pub fn thread(&self) -> Value {
        self.field(offset_of!(Context, thread))
    }

    pub fn lane(&self, warp_size: u32) -> Value {
        self.rem(self.thread(), i64::from(warp_size))
    }

    /// One of the three numbers at `offset`, by `x`, `y` or `z`.
    pub fn along(&self, offset: usize, axis: &str) -> Option<Value> {
        Some(self.field(offset + 4 * ["x", "y", "z"].iter().position(|&name| name == axis)?))
    }

    /// The thread's place in its team.
    pub fn thread_along(&self, axis: &str) -> Option<Value> {
        let [x, y] = ["x", "y"].map(|axis| self.along(offset_of!(Context, threads), axis));
        match axis {
            "x" => Some(self.rem(self.thread(), x?)),
            "y" => Some(self.rem(self.div(self.thread(), x?), y?)),
            "z" => Some(self.div(self.div(self.thread(), x?), y?)),
            _ => None,
        }
    }

    /// Whether the first argument is in the memory for which [`Service::Locate`] gives `space`.
    pub fn is_in(&self, space: i64) -> Value {
        self.compare(
            self.request(Service::Locate, &[self.word(0)]),
            crate::ir::relation::EQUAL,
            space,
        )
    }

    /// For assembly that has no instruction, and only hides a value from the optimiser.
    pub fn pass_through(&self) -> Option<Value> {
        match self.arguments[..] {
            _ if self.result.is_void() => Some(self.nothing()),
            [value] if value.ty() == self.result => Some(value),
            _ => None,
        }
    }

    /// `classes` are the bits of `llvm.is.fpclass`.
    pub fn is_of_class(&self, value: Value, classes: i64) -> Value {
        self.math("is.fpclass", &[value, self.i32(classes)])
    }

    /// Ends the function.
    pub fn give(&self, result: Value) {
        if self.result.is_void() { self.finish() } else { self.builder.give(result) }
    }
}
