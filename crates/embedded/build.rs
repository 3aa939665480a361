//! Builds `ui/`, packs the npm packages that let a first app run with no network, and pins those fetched later.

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
const DECLARATIONS: [&str; 4] = ["@types/react", "@types/react-dom", "csstype", "lucide-react"];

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

    let mut source = String::new();
    for (table, folder) in [("SHELL", "shell"), ("CANVAS", "canvas")] {
        writeln!(source, "pub static {table}: &[(&str, &[u8])] = &[")?;
        for (name, path) in files(&built.join(folder))? {
            writeln!(source, "({name:?}, include_bytes!({path:?})),")?;
        }
        source.push_str("];\n");
    }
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
    source.push_str(&pins(&ui)?);
    Ok(fs::write(out.join("embedded.rs"), source)?)
}

/// The lock file's versions and digests of what a type check fetches.
fn pins(ui: &Path) -> Result<String> {
    let lock: serde_json::Value = serde_json::from_slice(&fs::read(ui.join("package-lock.json"))?)?;
    let pin = |name: &str| {
        let entry = &lock["packages"][format!("node_modules/{name}")];
        let (version, integrity) = (entry["version"].as_str()?, entry["integrity"].as_str()?);
        Some(format!("Pin {{ name: {name:?}, version: {version:?}, integrity: {integrity:?} }}"))
    };
    let compiler = pin(&format!("@typescript/typescript-{}", npm_platform()?));
    let compiler = compiler.map_or("None".into(), |pin| format!("Some({pin})"));
    let mut source = format!("pub static TYPESCRIPT: Option<Pin> = {compiler};\n");
    source.push_str("pub static DECLARATIONS: &[Pin] = &[\n");
    for name in DECLARATIONS {
        writeln!(source, "{},", pin(name).ok_or(format!("the lock file has no version and integrity for {name}"))?)?;
    }
    Ok(source + "];\n")
}

/// The target, which need not be this machine, as npm spells it.
fn npm_platform() -> Result<String> {
    let spell = |word: String| match word.as_str() {
        "macos" => "darwin".into(),
        "windows" => "win32".into(),
        "x86_64" => "x64".into(),
        "aarch64" => "arm64".into(),
        "powerpc64" => "ppc64".into(),
        "loongarch64" => "loong64".into(),
        _ => word,
    };
    Ok(format!("{}-{}", spell(env::var("CARGO_CFG_TARGET_OS")?), spell(env::var("CARGO_CFG_TARGET_ARCH")?)))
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
