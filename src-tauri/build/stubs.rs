//! Writes a stub for each function of the window's libraries. Given those, the linker leaves the libraries out, and
//! `window/libraries.rs` loads them when a window opens.

use std::{collections::BTreeSet, env, error::Error, fmt::Write, fs, path::Path, process::Command};

/// WebKitGTK, and what it brings that Flect calls too. Each has its name in `pkg-config`, and that of its file.
const LIBRARIES: [(&str, &str); 10] = [
    ("webkit2gtk-4.1", "webkit2gtk-4.1"),
    ("javascriptcoregtk-4.1", "javascriptcoregtk-4.1"),
    ("libsoup-3.0", "soup-3.0"),
    ("gtk+-3.0", "gtk-3"),
    ("gdk-3.0", "gdk-3"),
    ("gdk-pixbuf-2.0", "gdk_pixbuf-2.0"),
    ("cairo", "cairo"),
    ("gio-2.0", "gio-2.0"),
    ("gobject-2.0", "gobject-2.0"),
    ("glib-2.0", "glib-2.0"),
];

/// A stub jumps through its slot. Each has sections of its own, so that the linker drops those that nothing calls.
const STUB: &str = r#"
.macro stub name
  .section .text.stub.\name, "ax", @progbits
  .globl \name
  .hidden \name
  .type \name, @function
  \name: jmp *.Lslot_\name(%rip)
  .section flect_slots, "aw", @progbits, unique, \@
  .balign 8
  .Lslot_\name: .quad .Lname_\name
  .section .rodata.stub.\name, "a", @progbits
  .Lname_\name: .asciz "\name"
.endm
"#;

pub fn write() -> Result<(), Box<dyn Error>> {
    if env::var("TARGET")? != "x86_64-unknown-linux-gnu" {
        return Ok(());
    }
    let mut functions = BTreeSet::new();
    for (package, name) in LIBRARIES {
        let folder = output("pkg-config", &["--variable=libdir", package])?;
        let symbols = output("nm", &["-D", "--defined-only", &format!("{}/lib{name}.so", folder.trim())])?;
        let names = symbols.lines().filter_map(|line| line.split_once(" T ")?.1.split('@').next());
        // The others are C++, private, or the linker's own.
        functions.extend(names.filter(|name| !name.starts_with('_')).map(str::to_owned));
    }
    let mut assembly = STUB.to_owned();
    functions.iter().try_for_each(|name| writeln!(assembly, "stub {name}"))?;
    fs::write(Path::new(&env::var("OUT_DIR")?).join("stubs.s"), assembly + ".text\n")?;
    println!("cargo::rustc-cfg=late_libraries");
    Ok(())
}

fn output(program: &str, arguments: &[&str]) -> Result<String, Box<dyn Error>> {
    let output = Command::new(program).args(arguments).output()?;
    if !output.status.success() {
        return Err(String::from_utf8(output.stderr)?.into());
    }
    Ok(String::from_utf8(output.stdout)?)
}
