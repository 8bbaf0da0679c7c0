// SPDX-License-Identifier: MIT
//! A span's memory, and its five steps, as docs/marker-abi.md describes them.

use crate::block::{self, Block};
use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
use std::os::raw::c_ulong;
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicU8, Ordering::Relaxed};

const BEGUN: c_ulong = 4;
const ENDED: c_ulong = 5;
const MISUSED: c_ulong = 6;
const IN_SPAN: u64 = 0x8080_0000_0000_0000;
const IS_OPEN: u64 = 0x4e45_504f_4e41_5053;
const HAS_ENDED: u64 = 0x454e_4f44_4e41_5053;
const THREAD_BITS: u32 = 16;

/// Only the profiler reads and writes this.
type Foreign<const BYTES: usize> = UnsafeCell<MaybeUninit<[u8; BYTES]>>;

#[repr(C, align(8))]
pub struct Data {
    check: AtomicU64,
    inside: AtomicU64,
    name: AtomicU64,
    key: AtomicU64,
    state: AtomicU32,
    _call: Foreign<52>,
    note: [AtomicU8; crate::NAME_BYTES],
    _path: Foreign<808>,
}

// SAFETY: the foreign parts are written only during `begin`, before any other thread has the span.
unsafe impl Sync for Data {}

pub fn report_misuse() {
    block::own().tell_of_span(MISUSED, 0);
}

impl Data {
    pub fn new() -> Self {
        Self {
            check: AtomicU64::new(IS_OPEN),
            inside: AtomicU64::new(0),
            name: AtomicU64::new(0),
            key: AtomicU64::new(0),
            state: AtomicU32::new(0),
            _call: UnsafeCell::new(MaybeUninit::uninit()),
            note: [0; crate::NAME_BYTES].map(AtomicU8::new),
            _path: UnsafeCell::new(MaybeUninit::uninit()),
        }
    }

    fn address(&self) -> usize {
        self as *const Self as usize
    }

    fn slot(&self) -> u64 {
        self.address() as u64 | IN_SPAN
    }

    /// The name ends with a NUL, and lasts as long as the span. With none, it is a job.
    pub fn begin(&self, name: Option<&[u8]>) {
        let block = block::own();
        let address = name.map_or(0, |text| text.as_ptr() as usize);
        self.name.store(address as u64, Relaxed);
        self.state.store(block.state(), Relaxed);
        block.tell_of_span(BEGUN, self.address());
    }

    pub fn is_open(&self) -> bool {
        self.check.load(Relaxed) == IS_OPEN
    }

    pub fn is_heard(&self) -> bool {
        self.key.load(Relaxed) != 0
    }

    pub fn is_innermost(&self) -> bool {
        block::own().slots().last().map(|slot| slot.get()) == Some(self.slot())
    }

    pub fn note(&self, text: &str) {
        let bytes = text.bytes().take(crate::NAME_BYTES - 1).chain([0]);
        for (place, byte) in self.note.iter().zip(bytes) {
            place.store(byte, Relaxed);
        }
    }

    /// Keeps the time for which any thread has been in it.
    fn count(&self, block: &Block, enters: bool) {
        let time = block.time_ns() << THREAD_BITS;
        let _ =
            self.inside
                .fetch_update(Relaxed, Relaxed, |inside| match (enters, inside as u16) {
                    (true, 0) => Some(inside.wrapping_add(1).wrapping_sub(time)),
                    (true, _) => Some(inside.wrapping_add(1)),
                    (false, 0) => None,
                    (false, 1) => Some((inside - 1).wrapping_add(time)),
                    (false, _) => Some(inside - 1),
                });
    }

    pub fn enter(&self) {
        let block = block::own();
        if block.push_span(self.slot()) {
            self.count(block, true);
        }
    }

    /// Whatever was left open inside ends with it.
    pub fn leave(&self) {
        let block = block::own();
        if block.is_overfull() {
            return block.pop_any();
        }
        let slots = block.slots();
        let found = slots.iter().rposition(|each| each.get() == self.slot());
        if found.map(|slot| slot + 1) != Some(slots.len()) {
            report_misuse();
        }
        let slot = match found {
            Some(slot) => slot,
            None => return,
        };
        while block.slots().len() > slot + 1 {
            block.pop_any();
        }
        if block.pop_span() {
            self.count(block, false);
        }
    }

    pub fn end(&self) {
        block::own().tell_of_span(ENDED, self.address());
        self.check.store(HAS_ENDED, Relaxed);
    }
}
