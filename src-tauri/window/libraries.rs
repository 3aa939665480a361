//! Loads WebKitGTK when a window opens. Linked as usual, its 170 libraries would load for every command and server.
//!
//! What the bindings call are the stubs of `build/stubs.rs`, which must not run before [`load`] has succeeded.

use std::{
    ffi::{CStr, c_void},
    sync::OnceLock,
};

use flect_protocol::{Problem, Result};

std::arch::global_asm!(include_str!(concat!(env!("OUT_DIR"), "/stubs.s")), options(att_syntax, raw));

/// A function's name at first, and then its address.
type Slot = *mut c_void;

// The linker defines these around the slots.
unsafe extern "C" {
    static mut __start_flect_slots: Slot;
    static mut __stop_flect_slots: Slot;
}

pub fn load() -> Result<()> {
    static LOADED: OnceLock<Result<()>> = OnceLock::new();
    // SAFETY: it runs once, and nothing jumps through a slot until it has.
    LOADED.get_or_init(|| unsafe { fill_slots() }).clone()
}

unsafe fn fill_slots() -> Result<()> {
    // SAFETY: the section holds nothing but slots, and after a failed call `dlerror` gives a C string.
    unsafe {
        let found =
            |address: Slot| if address.is_null() { Err(missing(CStr::from_ptr(libc::dlerror()))) } else { Ok(address) };
        let library = found(libc::dlopen(c"libwebkit2gtk-4.1.so.0".as_ptr(), libc::RTLD_LAZY | libc::RTLD_GLOBAL))?;
        let mut slot = &raw mut __start_flect_slots;
        while slot < &raw mut __stop_flect_slots {
            // It looks in the libraries that this one needs too.
            *slot = found(libc::dlsym(library, (*slot).cast()))?;
            slot = slot.add(1);
        }
    }
    Ok(())
}

fn missing(why: &CStr) -> Problem {
    Problem::unavailable(
        format!("Flect cannot open its window without WebKitGTK: {}.", why.to_string_lossy()),
        "Install or update WebKitGTK 4.1 (libwebkit2gtk-4.1-0 in Debian), or use `flect serve` and a browser.",
    )
}
