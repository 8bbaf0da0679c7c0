// SPDX-License-Identifier: MIT
//! Each kind of Rust function makes its own number of marks.

fn make_marks(count: u32) {
    for _ in 0..count {
        std::os::unix::process::parent_id();
    }
}

trait Walk {
    // The C library has a function of this name too.
    fn advance(&self);
}

trait Rest {
    fn pause_for(&self);
}

struct Walker;
struct Pack<T>(T);

impl Walk for Walker {
    fn advance(&self) {
        make_marks(1)
    }
}

impl Walker {
    fn turn(&self) {
        make_marks(2)
    }
}

impl<T> Pack<T> {
    fn fill(&self) {
        make_marks(4)
    }
}

mod cold_side {
    impl super::Rest for (u8, u8) {
        fn pause_for(&self) {
            super::make_marks(16)
        }
    }

    impl super::Rest for super::Walker {
        fn pause_for(&self) {
            super::make_marks(32)
        }
    }
}

fn generic<T>(_: T) {
    make_marks(64)
}

fn main() {
    make_marks(1000);
    Walker.advance();
    Walker.turn();
    Pack(0u8).fill();
    Pack(0u64).fill();
    (0u8, 0u8).pause_for();
    Walker.pause_for();
    generic(0u8);
    generic("");
}
