fn main() {
    // `include_dir!` cannot tell Cargo about files that are added later.
    println!("cargo::rerun-if-changed=templates");
}
