// SPDX-License-Identifier: MIT
//! Marks the parts of a program for perfgate. All of it is harmless with no profiler or module.
//!
//! ```
//! fn answer(table: &str) {
//!     let _request = perfgate::region!("request");
//!     perfgate::with_region(table, || println!("in request > {table}"));
//! }
//! answer("users");
//! ```
#![warn(missing_docs)]

mod block;
#[cfg(feature = "tracing")]
mod layer;
mod recorder;
mod span;
mod span_data;

#[cfg(feature = "tracing")]
pub use layer::Layer;
pub use span::{in_region, note, Carried, Handle, InRegion, Span};

/// A name keeps 127 bytes. One more lets the profiler see that it was cut.
const NAME_BYTES: usize = 128;

/// Begins a region whose name is a literal, and returns its [`Region`].
///
/// Bind that to a variable such as `_parse`. A plain `_` would end it at once.
#[macro_export]
macro_rules! region {
    ($name:expr) => {{
        const NAME: $crate::Name = $crate::Name::new(concat!($name, "\0"));
        $crate::Region::enter(NAME)
    }};
}

/// What [`region!`] makes of its literal.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Name(&'static str);

impl Name {
    pub const fn new(text: &'static str) -> Self {
        assert!(matches!(text.as_bytes(), [.., 0]), "a name ends with a NUL");
        Self(text)
    }
}

/// Keeps the thread in a region until it is dropped.
///
/// A region belongs to a thread, so a future that holds one across an `await` is not `Send`. Use
/// [`in_region`] there.
///
/// ```compile_fail
/// fn spawn(_: impl std::future::Future + Send) {}
/// spawn(async {
///     let _request = perfgate::region!("request");
///     async {}.await;
/// });
/// ```
#[must_use = "the region ends when this is dropped"]
pub struct Region(block::Entry);

impl Region {
    #[doc(hidden)]
    #[inline(always)]
    pub fn enter(name: Name) -> Self {
        Self(block::push(name.0.as_bytes()))
    }
}

impl Drop for Region {
    #[inline(always)]
    fn drop(&mut self) {
        block::pop(self.0);
    }
}

/// Does some work in a region whose name is known only at run time. A NUL in the name ends it.
pub fn with_region<T>(name: &str, work: impl FnOnce() -> T) -> T {
    let text = with_nul(name);
    let _region = Region(block::push(&text[..=name.len().min(NAME_BYTES)]));
    work()
}

#[inline]
fn with_nul(name: &str) -> [u8; NAME_BYTES + 1] {
    let mut text = [0; NAME_BYTES + 1];
    let length = name.len().min(NAME_BYTES);
    text[..length].copy_from_slice(&name.as_bytes()[..length]);
    text
}

/// Opens the gate, with `prctl(PR_TASK_PERF_EVENTS_ENABLE)`. Calls do not nest, and have no name.
pub fn open() {
    block::call(32, 0, 0, 0);
}

/// Closes the gate.
pub fn close() {
    block::call(31, 0, 0, 0);
}
