// SPDX-License-Identifier: MIT
//! Makes each span of `tracing` one of perfgate's.
// Old releases of clippy find this in the expansion of thread_local!.
#![allow(clippy::declare_interior_mutable_const)]

use crate::span::{Handle, Inside, Span};
use std::cell::RefCell;
use std::fmt::{Debug, Write};
use tracing_core::span::{Attributes, Id};
use tracing_core::{Field, Subscriber};
use tracing_subscriber::layer::Context;
use tracing_subscriber::registry::LookupSpan;

/// A layer for `tracing_subscriber`. A span's name is its region's, and its fields are its note.
#[derive(Clone, Copy, Debug, Default)]
pub struct Layer;

thread_local! {
    static STAYS: RefCell<Vec<(Id, Handle, Inside)>> = const { RefCell::new(Vec::new()) };
}

fn handle_of<S: Subscriber + for<'a> LookupSpan<'a>>(
    id: &Id,
    context: &Context<'_, S>,
) -> Option<Handle> {
    Some(
        context
            .span(id)?
            .extensions()
            .get::<Span>()?
            .handle()
            .clone(),
    )
}

fn note_of(attributes: &Attributes<'_>) -> String {
    let mut note = String::new();
    attributes.record(&mut |field: &Field, value: &dyn Debug| {
        if note.len() < crate::NAME_BYTES {
            let gap = if note.is_empty() { "" } else { " " };
            let _ = write!(note, "{gap}{field}={value:?}");
        }
    });
    note
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> tracing_subscriber::Layer<S> for Layer {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        let begin = || Span::begin(attributes.metadata().name());
        let span = match attributes.parent().and_then(|id| handle_of(id, &context)) {
            Some(parent) => parent.run(begin),
            None => begin(),
        };
        if span.handle().is_profiled() {
            span.handle().note(&note_of(attributes));
        }
        if let Some(known) = context.span(id) {
            known.extensions_mut().replace(span);
        }
    }

    fn on_enter(&self, id: &Id, context: Context<'_, S>) {
        if let Some(handle) = handle_of(id, &context) {
            let _ = STAYS.try_with(|stays| {
                let inside = handle.enter();
                stays.borrow_mut().push((id.clone(), handle, inside));
            });
        }
    }

    /// `tracing` lets spans be left in any order, so those further in are left and entered again.
    fn on_exit(&self, id: &Id, _: Context<'_, S>) {
        let _ = STAYS.try_with(|stays| {
            let mut stays = stays.borrow_mut();
            let mut inner = Vec::new();
            while stays.iter().any(|(each, ..)| each == id) {
                match stays.pop() {
                    Some((each, handle, _)) if each != *id => inner.push((each, handle)),
                    _ => break,
                }
            }
            for (each, handle) in inner.into_iter().rev() {
                let inside = handle.enter();
                stays.push((each, handle, inside));
            }
        });
    }

    fn on_close(&self, id: Id, context: Context<'_, S>) {
        if let Some(known) = context.span(&id) {
            drop(known.extensions_mut().remove::<Span>());
        }
    }
}
