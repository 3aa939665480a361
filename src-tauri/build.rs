fn main() {
    // Left to its default, Tauri watches a `capabilities` folder. Flect has none, so Cargo would rebuild every time.
    #[cfg(feature = "window")]
    tauri_build::try_build(tauri_build::Attributes::new().capabilities_path_pattern("capabilities/*"))
        .expect("tauri.conf.json and the icons should be valid");
}
