// SPDX-License-Identifier: MIT
//! The thread's block of names, as docs/marker-abi.md describes it. The module and other languages
//! write it too, so it is reached through cells. No address in it is ever followed.
// Old releases of clippy find this in the expansion of thread_local!.
#![allow(clippy::declare_interior_mutable_const)]

use std::cell::{Cell, UnsafeCell};
use std::io::Write;
use std::os::raw::{c_int, c_ulong};
use std::sync::atomic::{compiler_fence, AtomicBool, AtomicU32, Ordering};
use std::{mem, ptr};

const PRCTL: c_int = 0x5047_4154;
const REGISTER: c_ulong = 1;
const PUSHED: c_ulong = 2;
const POPPED: c_ulong = 3;
const LEFT: usize = 1;
const NEEDS_MEMORY: u64 = 1;
const SLOTS: usize = 72;
const PLAIN_SLOTS: usize = 32;
const DEPTH: u32 = 0xff;
const CHANGE: u32 = 0x100;
const WORDS: usize = mem::size_of::<Block>() / 8;

#[repr(C)]
pub struct Block {
    state: AtomicU32,
    fast: AtomicU32,
    notify: AtomicU32,
    stray_pops: Cell<u32>,
    _address: Cell<u64>,
    hook: Cell<u64>,
    hears_spans: AtomicU32,
    _early_leaves: Cell<u32>,
    time_ns: Cell<u64>,
    _reserved: [Cell<u64>; 2],
    names: [Cell<u64>; SLOTS],
    repeats: [Cell<u32>; SLOTS],
}

/// A name that has been pushed. The pointer keeps it on its thread.
#[derive(Clone, Copy)]
pub struct Entry {
    block: *const Block,
    name: u64,
}

thread_local! {
    static BLOCK: Cell<*const Block> = const { Cell::new(ptr::null()) };
    static UNHEARD: UnsafeCell<[u64; WORDS]> = const { UnsafeCell::new([0; WORDS]) };
}

#[cfg(target_os = "linux")]
pub(crate) mod system {
    use std::os::raw::{c_int, c_long, c_ulong, c_void};

    extern "C" {
        fn prctl(option: c_int, ...) -> c_int;
        pub fn mmap(
            at: *mut c_void,
            size: usize,
            access: c_int,
            flags: c_int,
            fd: c_int,
            offset: c_long,
        ) -> *mut c_void;
        fn __errno_location() -> *mut c_int;
    }

    /// Leaves `errno` alone. Without the module it waits for an answer, which a signal can cut short.
    pub fn call(option: c_int, first: c_ulong, second: usize, third: usize) {
        const EINTR: c_int = 4;
        // SAFETY: the kernel ignores these options, or takes no address for them.
        unsafe {
            let error = *__errno_location();
            while prctl(option, first, second, third, 0usize) < 0 && *__errno_location() == EINTR {}
            *__errno_location() = error;
        }
    }

    /// For good. The module refuses the address that stands for a failure.
    pub fn fresh_page() -> usize {
        const READ_WRITE: c_int = 3;
        const PRIVATE_ANONYMOUS_STACK: c_int = 0x2 | 0x20 | 0x20000;
        let anywhere = std::ptr::null_mut();
        // SAFETY: this maps new memory.
        unsafe { mmap(anywhere, 1, READ_WRITE, PRIVATE_ANONYMOUS_STACK, -1, 0) as usize }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    pub fn call(_: std::os::raw::c_int, _: std::os::raw::c_ulong, _: usize, _: usize) {}

    pub fn fresh_page() -> usize {
        0
    }
}

pub use system::call;

fn ask(memory: usize) -> u64 {
    let mut answer = 0u64;
    call(PRCTL, REGISTER, ptr::addr_of_mut!(answer) as usize, memory);
    // SAFETY: it is a live variable, which the module may have written.
    unsafe { ptr::read_volatile(&answer) }
}

#[cold]
fn register() -> *const Block {
    let mut answer = match crate::recorder::find_block() {
        Some(block) => block as u64,
        None if crate::recorder::is_off() => 0,
        None => ask(0),
    };
    if answer == NEEDS_MEMORY {
        answer = ask(system::fresh_page());
    }
    let mut block = answer as usize as *const Block;
    if answer <= NEEDS_MEMORY {
        block = UNHEARD.with(UnsafeCell::get).cast();
        // SAFETY: zeros are a valid block, and these last as long as the thread.
        let unheard = unsafe { &*block };
        unheard.fast.store(PLAIN_SLOTS as u32, Ordering::Relaxed);
    }
    BLOCK.with(|known| known.set(block));
    block
}

impl Block {
    #[inline(always)]
    pub fn state(&self) -> u32 {
        self.state.load(Ordering::Relaxed)
    }

    fn depth(&self) -> usize {
        ((self.state() & DEPTH) as usize).min(SLOTS)
    }

    /// The slot that a state's depth points at, if it needs no more than two stores.
    #[inline(always)]
    fn fast_slot(&self, state: u32) -> Option<&Cell<u64>> {
        let slot = state & DEPTH;
        // SAFETY: `fast` is at most PLAIN_SLOTS.
        (slot < self.fast.load(Ordering::Relaxed))
            .then(|| unsafe { self.names.get_unchecked(slot as usize) })
    }

    /// In this order, a signal handler's markers can come between any two steps.
    #[inline(always)]
    fn fill(&self, slot: &Cell<u64>, state: u32, name: u64) {
        compiler_fence(Ordering::SeqCst);
        let pushed = state.wrapping_add(CHANGE + 1);
        self.state.store(pushed, Ordering::Release);
        compiler_fence(Ordering::SeqCst);
        slot.set(name);
        compiler_fence(Ordering::SeqCst);
    }

    #[inline(always)]
    fn empty(&self, slot: &Cell<u64>, popped: u32) {
        slot.set(0);
        self.state.store(popped, Ordering::Release);
        compiler_fence(Ordering::SeqCst);
    }

    fn tell(&self, operation: c_ulong, argument: usize) {
        type Hook = extern "C" fn(*const Block, c_ulong, usize);
        // By this text, perfgate record knows that the program has names.
        // SAFETY: it reads a live reference.
        let _ = unsafe { ptr::read_volatile(&"PERFGATE_HAS_NAMES") };
        // SAFETY: the field is zero, or has been given such a function.
        match unsafe { mem::transmute::<usize, Option<Hook>>(self.hook.get() as usize) } {
            Some(hook) => hook(self, operation, argument),
            None => call(PRCTL, operation, argument, 0),
        }
    }

    /// Returns whether anybody listens.
    fn announce(&self, slot: usize, operation: c_ulong, argument: usize) -> bool {
        let is_heard = slot < self.notify.load(Ordering::Relaxed) as usize;
        if is_heard {
            self.tell(operation, argument);
        }
        is_heard
    }

    pub fn tell_of_span(&self, operation: c_ulong, argument: usize) {
        if self.hears_spans.load(Ordering::Relaxed) != 0 {
            self.tell(operation, argument);
        }
    }

    /// That of the latest change that was heard.
    pub fn time_ns(&self) -> u64 {
        self.time_ns.get()
    }

    pub fn slots(&self) -> &[Cell<u64>] {
        &self.names[..self.depth()]
    }

    /// Whether the latest push found no slot.
    pub fn is_overfull(&self) -> bool {
        self.depth() == SLOTS && self.repeats[SLOTS - 1].get() > 0
    }

    /// Returns whether it was heard, as does the next.
    pub fn push_span(&self, span: u64) -> bool {
        let depth = self.depth();
        if depth == SLOTS {
            self.push_slowly(span);
            return false;
        }
        self.fill(&self.names[depth], self.state(), span);
        self.announce(depth, PUSHED, 0)
    }

    pub fn pop_span(&self) -> bool {
        let slot = self.depth() - 1;
        self.empty(&self.names[slot], self.state().wrapping_add(CHANGE - 1));
        self.announce(slot, POPPED, LEFT)
    }

    #[cold]
    #[inline(never)]
    fn push_slowly(&self, name: u64) {
        let depth = self.depth();
        if depth == SLOTS || (depth > PLAIN_SLOTS && self.names[depth - 1].get() == name) {
            let repeats = &self.repeats[depth - 1];
            repeats.set(repeats.get().wrapping_add(1));
        } else {
            self.fill(&self.names[depth], self.state(), name);
            self.announce(depth, PUSHED, 0);
        }
    }

    pub fn pop_any(&self) {
        match self.depth().checked_sub(1) {
            None => {
                self.stray_pops.set(self.stray_pops.get().saturating_add(1));
                self.announce(0, POPPED, 0);
            }
            Some(slot) if self.repeats[slot].get() > 0 => {
                self.repeats[slot].set(self.repeats[slot].get() - 1);
            }
            Some(slot) => {
                self.empty(&self.names[slot], self.state().wrapping_add(CHANGE - 1));
                self.announce(slot, POPPED, 0);
            }
        }
    }

    /// If the name is not the innermost, those further in are popped and pushed again.
    #[cold]
    #[inline(never)]
    fn pop_slowly(&self, name: u64) {
        let names = self.slots();
        if names.len() > PLAIN_SLOTS || names.last().map(Cell::get) == Some(name) {
            return self.pop_any();
        }
        let found = names.iter().rposition(|each| each.get() == name);
        let first_inner = found.map_or(names.len(), |slot| slot + 1);
        let inner: Vec<u64> = names[first_inner..].iter().map(Cell::get).collect();
        (0..=inner.len()).for_each(|_| self.pop_any());
        inner.into_iter().for_each(|each| self.push_slowly(each));
        warn_of_order();
    }
}

fn warn_of_order() {
    static WARNED: AtomicBool = AtomicBool::new(false);
    if !WARNED.swap(true, Ordering::Relaxed) {
        let _ = std::io::stderr().write_all(
            b"perfgate: warning: a region ended before one that began inside it, so work may count \
              for the wrong one. Drop guards in reverse order, and hold none across an await: \
              use perfgate::in_region() there\n",
        );
    }
}

/// Its cells keep the reference on this thread.
#[inline(always)]
pub fn own() -> &'static Block {
    let mut address = BLOCK.with(Cell::get);
    if address.is_null() {
        address = register();
    }
    // SAFETY: a block outlives its thread's code.
    unsafe { &*address }
}

/// The name ends with a NUL, and stays in place until its pop.
#[inline(always)]
pub fn push(text: &[u8]) -> Entry {
    let block = own();
    // A sample cannot bring a page in, so the marker does.
    // SAFETY: these are references.
    unsafe {
        ptr::read_volatile(&text[0]);
        ptr::read_volatile(&text[text.len().min(crate::NAME_BYTES) - 1]);
    }
    let (state, name) = (block.state(), text.as_ptr() as usize as u64);
    match block.fast_slot(state) {
        Some(slot) => block.fill(slot, state, name),
        None => block.push_slowly(name),
    }
    Entry { block, name }
}

#[inline(always)]
pub fn pop(entry: Entry) {
    compiler_fence(Ordering::SeqCst);
    // SAFETY: an entry cannot leave the thread whose block it has.
    let block = unsafe { &*entry.block };
    let popped = block.state().wrapping_add(CHANGE - 1);
    match block.fast_slot(popped) {
        Some(slot) if slot.get() == entry.name => block.empty(slot, popped),
        _ => block.pop_slowly(entry.name),
    }
}
