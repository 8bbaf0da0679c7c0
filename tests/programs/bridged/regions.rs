// SPDX-License-Identifier: MIT
//! Uses the crate in the way that its argument names. Marks are those of work.h.
use std::future::Future;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake};
use std::time::Instant;

const MARKED: usize = 0x5000_0000;
const PROT_READ: i32 = 1;
/// MAP_PRIVATE, MAP_ANONYMOUS, MAP_POPULATE and MAP_FIXED_NOREPLACE.
const MAP_FLAGS: i32 = 0x2 | 0x20 | 0x8000 | 0x10_0000;

extern "C" {
    fn mmap(address: usize, size: usize, protection: i32, flags: i32, fd: i32, at: i64) -> usize;
}

fn make_marks(count: u32) {
    for _ in 0..count {
        unsafe { (MARKED as *const u8).read_volatile() };
        let _ = std::os::unix::process::parent_id();
    }
}

fn recurse(depth: u32) {
    let _deep = perfgate::region!("deep");
    if depth > 0 {
        recurse(depth - 1);
    }
    make_marks(1);
}

fn nest() {
    make_marks(1000);
    for _ in 0..2 {
        let _request = perfgate::region!("request");
        make_marks(1);
        perfgate::with_region(&format!("table {}", 7), || make_marks(10));
        recurse(99);
    }
    let failing = std::thread::spawn(|| {
        std::panic::catch_unwind(|| {
            let _fails = perfgate::region!("fails");
            make_marks(5);
            std::panic::resume_unwind(Box::new(()));
        })
        .unwrap_err();
        make_marks(1000);
    });
    failing.join().unwrap();
}

/// Is pending once.
struct Pause(bool);

impl Future for Pause {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<()> {
        if std::mem::replace(&mut self.0, true) {
            Poll::Ready(())
        } else {
            Poll::Pending
        }
    }
}

struct Nobody;

impl Wake for Nobody {
    fn wake(self: Arc<Self>) {}
}

fn run_in_turns(mut tasks: Vec<Pin<Box<dyn Future<Output = ()>>>>) {
    let waker = Arc::new(Nobody).into();
    let mut context = Context::from_waker(&waker);
    while !tasks.is_empty() {
        tasks.retain_mut(|task| task.as_mut().poll(&mut context).is_pending());
        make_marks(1000);
    }
}

async fn work(marks: u32) {
    make_marks(marks);
    Pause(false).await;
    make_marks(marks);
}

#[inline(never)]
fn without_region() {
    unsafe { std::arch::asm!("") };
}

#[inline(never)]
fn with_region() {
    let _region = perfgate::region!("region");
    unsafe { std::arch::asm!("") };
}

#[inline(never)]
fn time_of(function: fn()) -> f64 {
    let start = Instant::now();
    (0..1000).for_each(|_| function());
    start.elapsed().as_nanos() as f64 / 1000.0
}

fn main() {
    assert_eq!(
        unsafe { mmap(MARKED, 1, PROT_READ, MAP_FLAGS, -1, 0) },
        MARKED
    );
    match std::env::args().nth(1).as_deref() {
        Some("nest") => nest(),
        Some("tasks") => run_in_turns(vec![
            Box::pin(perfgate::in_region("a", work(1))),
            Box::pin(perfgate::in_region("b", work(10))),
        ]),
        Some("overlap") => {
            let first = perfgate::region!("a");
            let _second = perfgate::region!("b");
            make_marks(1);
            drop(first);
            make_marks(10);
        }
        Some("gate") => {
            make_marks(1);
            perfgate::open();
            make_marks(10);
            perfgate::close();
            make_marks(100);
        }
        _ => {
            let mut batches = [0.0; 31].map(|_| time_of(with_region) - time_of(without_region));
            batches.sort_by(f64::total_cmp);
            println!("{:.1}", batches[15] / 2.0);
        }
    }
}
