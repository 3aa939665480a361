//! What ships inside the executable. The build script needs Node to make it; nothing needs Node to run it.

/// An npm package, as a registry would send it.
pub struct Package {
    pub name: &'static str,
    pub version: &'static str,
    pub tarball: &'static [u8],
}

/// An npm package that is fetched on first use, and accepted only with this digest.
pub struct Pin {
    pub name: &'static str,
    pub version: &'static str,
    pub integrity: &'static str,
}

// Defines `SHELL`, `CANVAS` and `PACKAGES`, and for the type check `DECLARATIONS` and `TYPESCRIPT`,
// which is `None` on a platform that has no native compiler.
include!(concat!(env!("OUT_DIR"), "/embedded.rs"));

/// The shell's content security policy, before each host adds how the shell reaches it.
pub const SHELL_POLICY: &str = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; base-uri 'none'; form-action 'none'";

/// A file of the protected interface, by its path without a leading slash.
pub fn shell_file(path: &str) -> Option<&'static [u8]> {
    find(SHELL, path)
}

/// The canvas runtime, or one of its tools, by its file name.
pub fn canvas_file(name: &str) -> Option<&'static [u8]> {
    find(CANVAS, name)
}

fn find(table: &[(&str, &'static [u8])], path: &str) -> Option<&'static [u8]> {
    table.iter().find(|(name, _)| *name == path).map(|(_, bytes)| *bytes)
}
