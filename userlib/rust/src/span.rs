// SPDX-License-Identifier: MIT
//! Spans, and the handles that carry them to other tasks and threads.
// Old releases of clippy find this in the expansion of thread_local!.
#![allow(clippy::declare_interior_mutable_const)]

use crate::span_data::Data;
use std::cell::RefCell;
use std::future::Future;
use std::pin::Pin;
use std::sync::{Arc, Weak};
use std::task::{Context, Poll};

/// Entering a span enters so many of those around it.
const MOST_OUTER: usize = 16;

struct Shared {
    data: Data,
    name: [u8; crate::NAME_BYTES + 1],
    /// Weak, or tasks that each start the next would keep all the earlier ones' spans.
    outer: Weak<Shared>,
}

thread_local! {
    static ENTERED: RefCell<Vec<Arc<Shared>>> = const { RefCell::new(Vec::new()) };
}

/// Does nothing in a thread whose locals are being destroyed.
fn with_entered<T: Default>(work: impl FnOnce(&mut Vec<Arc<Shared>>) -> T) -> T {
    ENTERED
        .try_with(|entered| work(&mut entered.borrow_mut()))
        .unwrap_or_default()
}

fn innermost() -> Option<Arc<Shared>> {
    with_entered(|entered| entered.last().cloned())
}

fn begin(name: Option<&str>, outer: Option<Arc<Shared>>) -> Handle {
    let shared = Arc::new(Shared {
        data: Data::new(),
        name: crate::with_nul(name.unwrap_or_default()),
        outer: outer.as_ref().map_or_else(Weak::new, Arc::downgrade),
    });
    shared.data.begin(name.map(|_| &shared.name[..]));
    Handle(Some(shared))
}

/// A span that no thread is in would count as suspended.
fn enter(entered: &mut Vec<Arc<Shared>>, span: Arc<Shared>, most_outer: usize) {
    let outer = span.outer.upgrade().filter(|outer| {
        most_outer > 0
            && outer.data.is_open()
            && !entered.iter().any(|each| Arc::ptr_eq(each, outer))
    });
    if let Some(outer) = outer {
        enter(entered, outer, most_outer - 1);
    }
    span.data.enter();
    entered.push(span);
}

/// One call, from [`Span::begin`] until it is dropped, on any thread. Work counts for it only
/// through its [`Handle`].
#[must_use = "the span ends when this is dropped"]
pub struct Span(Handle);

impl Span {
    /// Begins inside the thread's present path. A NUL in the name ends it.
    pub fn begin(name: &str) -> Self {
        Self(begin(Some(name), innermost()))
    }

    /// The means to work in it. Clone that for other threads.
    pub fn handle(&self) -> &Handle {
        &self.0
    }
}

impl Drop for Span {
    fn drop(&mut self) {
        self.0 .0.iter().for_each(|shared| shared.data.end());
    }
}

/// Carries a span, or the path of a plain region, to another task or thread.
///
/// ```
/// let _request = perfgate::region!("request");
/// let handle = perfgate::Handle::current();
/// std::thread::spawn(move || handle.run(|| println!("in request")));
/// ```
#[derive(Clone)]
pub struct Handle(Option<Arc<Shared>>);

impl Handle {
    /// For wherever the thread is now. Outside all regions, it carries nothing.
    pub fn current() -> Self {
        match innermost() {
            Some(span) if span.data.is_innermost() => Self(Some(span)),
            _ if crate::block::own().slots().is_empty() => Self(None),
            _ => begin(None, None),
        }
    }

    /// Does some work in it.
    pub fn run<T>(&self, work: impl FnOnce() -> T) -> T {
        let _inside = self.enter();
        work()
    }

    /// Polls a future in it.
    pub fn future<F: Future>(self, future: F) -> Carried<F> {
        Carried {
            handle: self,
            future,
        }
    }

    /// Keeps up to 127 bytes, to be shown with this call if it is a slow one.
    pub fn note(&self, text: &str) {
        if let Some(shared) = self.0.as_ref().filter(|_| self.is_profiled()) {
            shared.data.note(text);
        }
    }

    /// Whether a profiler saw it begin. If not, a note would be dropped.
    pub fn is_profiled(&self) -> bool {
        self.0.iter().any(|shared| shared.data.is_heard())
    }

    pub(crate) fn enter(&self) -> Inside {
        let (before, after) = self.0.clone().map_or((0, 0), |span| {
            with_entered(|entered| {
                let before = entered.len();
                enter(entered, span, MOST_OUTER);
                (before, entered.len())
            })
        });
        let span = self.0.as_ref().map_or(std::ptr::null(), Arc::as_ptr);
        Inside {
            before,
            after,
            span,
        }
    }
}

/// Gives a note to the innermost span that the thread is in.
pub fn note(text: &str) {
    Handle(innermost()).note(text);
}

/// Leaves a span, and the outer ones that were entered with it. Its pointer keeps it on its thread.
pub(crate) struct Inside {
    before: usize,
    after: usize,
    span: *const Shared,
}

impl Drop for Inside {
    /// A guard of `tracing` that is held across an await is still there, and is left now.
    fn drop(&mut self) {
        with_entered(|entered| {
            let own = entered.get(self.after.wrapping_sub(1));
            if own.map(Arc::as_ptr) != Some(self.span) {
                return;
            }
            if entered.len() > self.after {
                crate::span_data::report_misuse();
            }
            let left = entered.drain(self.before..).rev();
            left.for_each(|span| span.data.leave());
        });
    }
}

/// The future that [`Handle::future`] returns.
#[must_use = "a future does nothing until it is awaited"]
pub struct Carried<F> {
    handle: Handle,
    future: F,
}

impl<F: Future> Future for Carried<F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        // SAFETY: nothing moves the inner future out of its field.
        let this = unsafe { self.get_unchecked_mut() };
        let future = unsafe { Pin::new_unchecked(&mut this.future) };
        this.handle.run(|| future.poll(context))
    }
}

/// Makes a future one call of a region, from its first poll until it is ready or dropped.
///
/// Only its own polls count for it, on whichever thread. Between them it is suspended.
pub fn in_region<N: AsRef<str>, F: Future>(name: N, future: F) -> InRegion<N, F> {
    InRegion {
        name,
        future,
        span: None,
    }
}

/// The future that [`in_region`] returns.
#[must_use = "a future does nothing until it is awaited"]
pub struct InRegion<N, F> {
    name: N,
    future: F,
    span: Option<Span>,
}

impl<N: AsRef<str>, F: Future> Future for InRegion<N, F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        // SAFETY: nothing moves the inner future out of its field.
        let this = unsafe { self.get_unchecked_mut() };
        let future = unsafe { Pin::new_unchecked(&mut this.future) };
        let name = this.name.as_ref();
        let span = this.span.get_or_insert_with(|| Span::begin(name));
        let outcome = span.handle().run(|| future.poll(context));
        if outcome.is_ready() {
            this.span = None;
        }
        outcome
    }
}
