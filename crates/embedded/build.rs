//! Builds `ui/` and packs the npm packages that let a first app run with no network.

use std::{
    env,
    error::Error,
    fmt::Write,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use flate2::{Compression, write::GzEncoder};
use walkdir::WalkDir;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const PACKAGES: [&str; 5] = ["react", "react-dom", "scheduler", "lucide-react", "tailwindcss"];
/// Nothing reads these when an app runs, and they are most of the bytes.
const LEFT_OUT: [&str; 3] = [".map", ".d.ts", ".d.mts"];

fn main() -> Result<()> {
    let ui = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../ui").canonicalize()?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for input in ["shell", "canvas", "generated", "build.mjs", "package-lock.json"] {
        println!("cargo::rerun-if-changed={}", ui.join(input).display());
    }

    if !is_installed(&ui) {
        run(&ui, Command::new("npm").args(["ci", "--ignore-scripts", "--no-audit", "--no-fund"]))?;
    }
    let built = out.join("ui");
    run(&ui, Command::new("node").arg("build.mjs").arg(&built))?;

    let mut source = String::from("pub static SHELL: &[(&str, &[u8])] = &[\n");
    for (name, path) in files(&built.join("shell"))? {
        writeln!(source, "({name:?}, include_bytes!({path:?})),")?;
    }
    writeln!(source, "];\npub static CANVAS_RUNTIME: &str = include_str!({:?});", built.join("canvas/runtime.js"))?;
    source.push_str("pub static PACKAGES: &[Package] = &[\n");
    for name in PACKAGES {
        let folder = ui.join("node_modules").join(name);
        let manifest: serde_json::Value = serde_json::from_slice(&fs::read(folder.join("package.json"))?)?;
        let version = manifest["version"].as_str().ok_or("a package has no version")?;
        let tarball = out.join(format!("{name}-{version}.tgz"));
        if !tarball.exists() {
            fs::write(&tarball, pack(&folder)?)?;
        }
        writeln!(source, "Package {{ name: {name:?}, version: {version:?}, tarball: include_bytes!({tarball:?}) }},")?;
    }
    source.push_str("];\n");
    Ok(fs::write(out.join("embedded.rs"), source)?)
}

/// npm writes its own copy of the lock file last, so a newer copy means a finished, current install.
fn is_installed(ui: &Path) -> bool {
    let modified = |path: &str| fs::metadata(ui.join(path)).and_then(|metadata| metadata.modified()).ok();
    modified("node_modules/.package-lock.json") >= modified("package-lock.json")
}

fn run(folder: &Path, command: &mut Command) -> Result<()> {
    let status = command
        .current_dir(folder)
        .status()
        .map_err(|error| format!("cannot run {command:?}: {error}. Building Flect needs Node.js and npm."))?;
    if status.success() { Ok(()) } else { Err(format!("{command:?} failed").into()) }
}

fn files(folder: &Path) -> Result<Vec<(String, PathBuf)>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() {
            files.push((entry.path().strip_prefix(folder)?.display().to_string(), entry.into_path()));
        }
    }
    Ok(files)
}

fn pack(folder: &Path) -> Result<Vec<u8>> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
    archive.mode(tar::HeaderMode::Deterministic);
    for (name, path) in files(folder)? {
        if !LEFT_OUT.iter().any(|ending| name.ends_with(ending)) {
            archive.append_path_with_name(path, format!("package/{name}"))?;
        }
    }
    Ok(archive.into_inner()?.finish()?)
}
