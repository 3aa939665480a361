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
        stubs::write().expect("`pkg-config` and `nm` should be able to read WebKitGTK");
    }
}
