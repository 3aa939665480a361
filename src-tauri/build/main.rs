#![expect(clippy::print_stdout, reason = "it is how a build script speaks to Cargo")]

#[cfg(feature = "window")]
mod stubs;

fn main() {
    println!("cargo::rustc-check-cfg=cfg(late_libraries)");
    #[cfg(feature = "window")]
    {
        // Left to its default, Tauri watches a `capabilities` folder. Flect has none, so Cargo would rebuild every time.
        tauri_build::try_build(tauri_build::Attributes::new().capabilities_path_pattern("capabilities/*"))
            .expect("tauri.conf.json and the icons should be valid");
        if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
            // Otherwise WebKitGTK would call some of Flect's own SQLite, and for the rest the system's.
            println!("cargo::rustc-link-arg-bins=-Wl,--exclude-libs,ALL");
        }
        stubs::write().expect("`pkg-config` and `nm` should be able to read WebKitGTK");
    }
}
