// SPDX-License-Identifier: MIT
//! Maps the recorder in a program that perfgate starts, as docs/marker-abi.md describes it.

pub fn is_off() -> bool {
    std::env::var_os("PERFGATE_MARKERS").map_or(false, |setting| setting == "off")
}

#[cfg(all(
    target_os = "linux",
    target_pointer_width = "64",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]
mod mapped {
    use crate::block::system::mmap;
    use std::os::raw::{c_int, c_long, c_ulong, c_void};
    use std::os::unix::fs::{FileExt, OpenOptionsExt};
    use std::os::unix::io::AsRawFd;
    use std::sync::atomic::{AtomicUsize, Ordering};
    use std::sync::Once;

    const TOKEN_BYTES: usize = 32;
    const CODE_BYTES: usize = 0x10000;
    const AT_SECURE: c_ulong = 23;
    const AT_VDSO: c_ulong = 33;
    const NO_TERMINAL_NO_WAIT: c_int = 0o400 | 0o4000;
    const READ_EXECUTE: c_int = 5;
    const PRIVATE: c_int = 2;

    extern "C" {
        fn getauxval(kind: c_ulong) -> c_ulong;
        fn munmap(at: *mut c_void, size: usize) -> c_int;
    }

    static RECORDER: AtomicUsize = AtomicUsize::new(0);
    static LOOKED: Once = Once::new();

    /// As the program is loaded, before any sandbox is in place.
    #[used]
    #[link_section = ".init_array"]
    static AT_START: extern "C" fn() = attach;

    fn map() -> Option<usize> {
        let setting = std::env::var("PERFGATE_RECORDER").ok()?;
        // SAFETY: this only reads what the kernel gave the program.
        if super::is_off() || unsafe { getauxval(AT_SECURE) } != 0 {
            return None;
        }
        let file = std::fs::OpenOptions::new()
            .read(true)
            .write(true)
            .custom_flags(NO_TERMINAL_NO_WAIT)
            .open(setting.get(TOKEN_BYTES..)?)
            .ok()?;
        let mut token = [0; TOKEN_BYTES];
        file.read_exact_at(&mut token, 0).ok()?;
        if !setting.as_bytes().starts_with(&token) {
            return None;
        }
        let (anywhere, fd) = (std::ptr::null_mut(), file.as_raw_fd());
        // SAFETY: the token shows that the file is that of the perfgate which started this program.
        unsafe {
            type Entry = extern "C" fn(c_long, c_ulong) -> usize;
            let code = mmap(anywhere, CODE_BYTES, READ_EXECUTE, PRIVATE, fd, 0) as usize;
            (code != usize::MAX).then(|| {
                let entry = std::mem::transmute::<usize, Entry>(code + TOKEN_BYTES);
                let recorder = entry(fd.into(), getauxval(AT_VDSO));
                // Only the first library's copy of the code stays in use.
                if recorder == 0 || !(code..code + CODE_BYTES).contains(&*(recorder as *const _)) {
                    munmap(code as *mut c_void, CODE_BYTES);
                }
                recorder
            })
        }
    }

    extern "C" fn attach() {
        LOOKED.call_once(|| RECORDER.store(map().unwrap_or(0), Ordering::Relaxed));
    }

    /// The address of the thread's block, if there is a recorder.
    pub fn find_block() -> Option<usize> {
        type Find = extern "C" fn(usize) -> usize;
        attach();
        let recorder = RECORDER.load(Ordering::Relaxed);
        // SAFETY: a recorder begins with that function, and is never unmapped.
        (recorder != 0).then(|| unsafe { (*(recorder as *const Find))(recorder) })
    }
}

#[cfg(not(all(
    target_os = "linux",
    target_pointer_width = "64",
    any(target_arch = "x86_64", target_arch = "aarch64")
)))]
mod mapped {
    pub fn find_block() -> Option<usize> {
        None
    }
}

pub use mapped::find_block;
