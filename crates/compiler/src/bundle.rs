//! Bundles one entry point of a package with rolldown.
//!
//! Other packages stay outside the bundle. So there is one React however many packages use it,
//! and importing a new package leaves those in the running page as they are.

use std::{
    borrow::Cow,
    collections::BTreeSet,
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use flect_packages::{Files, split_specifier};
use oxc_resolver::{FileMetadata, FileSystem, ResolveError, ResolveOptions, ResolverGeneric};
use parking_lot::Mutex;
use rolldown::{
    Bundler, BundlerOptions, CodeSplittingMode, EsModuleFlag, InputItem, OutputExports, OutputFormat, Platform,
    TsConfig,
    plugin::{
        HookLoadArgs, HookLoadOutput, HookLoadReturn, HookResolveIdArgs, HookResolveIdOutput, HookResolveIdReturn,
        HookUsage, Plugin, PluginContext, SharedLoadPluginContext,
    },
};
use rolldown_common::{Output, ResolvedExternal};

use crate::{
    Toolchain, script,
    unit::{Import, Unit},
};

/// Part of each kept bundle's name. Raise it when the same package would bundle differently.
const FORMAT: u32 = 1;
/// Where a package appears to be. Nothing is there on disk.
const ROOT: &str = "/flect-package";

/// The error is a sentence for a diagnostic.
pub(crate) fn package(toolchain: &Toolchain, specifier: &str) -> Result<Unit, String> {
    let (name, _) = split_specifier(specifier);
    let package = toolchain.packages.find(name).ok_or_else(|| format!("The package {name} is not available."))?;
    let key = format!("{FORMAT}-{}-{:032x}.json", package.version, xxhash_rust::xxh3::xxh3_128(specifier.as_bytes()));
    if let Some(unit) = toolchain.packages.derived(&key).and_then(|kept| serde_json::from_slice(&kept).ok()) {
        return Ok(unit);
    }

    let files = package.files().map_err(|problem| problem.message)?;
    let source = PackageSource::new(PackageFiles { folder: format!("{ROOT}/node_modules/{name}"), files });
    let entry = source
        .resolver
        .resolve(ROOT, specifier)
        .map_err(|_| format!("The package {name} has no entry point {specifier}."))?;
    let runtime = toolchain
        .bundler
        .get_or_init(|| tokio::runtime::Builder::new_multi_thread().thread_stack_size(script::STACK_BYTES).build());
    let runtime = runtime.as_ref().map_err(|error| format!("The bundler could not start: {error}."))?;
    let unit = runtime
        .block_on(bundle(source, entry.path()))
        .map_err(|error| format!("Cannot bundle {specifier}: {error}"))?;
    if let Ok(json) = serde_json::to_vec(&unit) {
        toolchain.packages.keep_derived(&key, &json);
    }
    Ok(unit)
}

async fn bundle(source: PackageSource, entry: &Path) -> Result<Unit, String> {
    let options = BundlerOptions {
        input: Some(vec![InputItem { name: Some("entry".into()), import: entry.display().to_string() }]),
        cwd: Some(ROOT.into()),
        platform: Some(Platform::Browser),
        format: Some(OutputFormat::Cjs),
        exports: Some(OutputExports::Named),
        es_module: Some(EsModuleFlag::Always),
        code_splitting: Some(CodeSplittingMode::Bool(false)),
        dynamic_import_in_cjs: Some(false),
        tsconfig: Some(TsConfig::Auto(false)),
        // Only React's development build can be refreshed in place.
        define: Some([("process.env.NODE_ENV".to_owned(), "\"development\"".to_owned())].into_iter().collect()),
        ..BundlerOptions::default()
    };
    let source = Arc::new(source);
    let mut bundler = Bundler::with_plugins(options, vec![source.clone()]).map_err(|errors| errors.to_string())?;
    let output = bundler.generate().await.map_err(|errors| errors.to_string())?;
    let Some(Output::Chunk(chunk)) = output.assets.first() else { return Err("rolldown wrote no script".into()) };
    let names: Vec<String> = chunk.exports.iter().map(ToString::to_string).collect();
    let is_commonjs = names == ["default"] || names.is_empty();
    let passes_all_on = names.iter().any(|name| name.starts_with('*'));
    Ok(Unit {
        code: chunk.code.clone(),
        imports: source
            .outside
            .lock()
            .iter()
            .map(|name| Import { specifier: name.clone(), ..Import::default() })
            .collect(),
        exports: (!is_commonjs && !passes_all_on).then_some(names),
    })
}

/// Answers all of rolldown's questions from one package's files.
struct PackageSource {
    files: PackageFiles,
    resolver: ResolverGeneric<PackageFiles>,
    /// The other packages that it uses. rolldown's own list lacks those that come through `require`.
    outside: Mutex<BTreeSet<String>>,
}

impl PackageSource {
    fn new(files: PackageFiles) -> Self {
        let list = |items: &[&str]| items.iter().map(|item| (*item).to_owned()).collect::<Vec<_>>();
        let options = ResolveOptions {
            condition_names: list(&["browser", "development", "module", "import"]),
            main_fields: list(&["browser", "module", "main"]),
            alias_fields: vec![list(&["browser"])],
            extensions: list(&[".mjs", ".js", ".cjs", ".json"]),
            symlinks: false,
            ..ResolveOptions::default()
        };
        Self {
            resolver: ResolverGeneric::new_with_file_system(files.clone(), options),
            files,
            outside: Mutex::default(),
        }
    }
}

impl std::fmt::Debug for PackageSource {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.files.folder)
    }
}

impl Plugin for PackageSource {
    fn name(&self) -> Cow<'static, str> {
        "package".into()
    }

    fn register_hook_usage(&self) -> HookUsage {
        HookUsage::ResolveId | HookUsage::Load
    }

    async fn resolve_id(&self, _: &PluginContext, request: &HookResolveIdArgs<'_>) -> HookResolveIdReturn {
        let mut found = HookResolveIdOutput::from_id(request.specifier);
        match request.importer.and_then(|importer| Path::new(importer).parent()) {
            Some(folder) if request.specifier.starts_with(['.', '/', '#']) => {
                found.id = self.resolver.resolve(folder, request.specifier)?.path().display().to_string().into();
            }
            Some(_) => {
                self.outside.lock().insert(request.specifier.to_owned());
                found.external = Some(ResolvedExternal::Bool(true));
            }
            None => {}
        }
        Ok(Some(found))
    }

    async fn load(&self, _: SharedLoadPluginContext, request: &HookLoadArgs<'_>) -> HookLoadReturn {
        // rolldown's own helpers have ids that are not paths.
        if !request.id.starts_with('/') {
            return Ok(None);
        }
        Ok(Some(HookLoadOutput {
            code: self.files.read_to_string(Path::new(request.id))?.into(),
            ..HookLoadOutput::default()
        }))
    }
}

#[derive(Clone, Default)]
struct PackageFiles {
    folder: String,
    files: Arc<Files>,
}

impl PackageFiles {
    fn inside<'a>(&self, path: &'a Path) -> Option<&'a str> {
        path.strip_prefix(&self.folder).ok()?.to_str()
    }
}

impl FileSystem for PackageFiles {
    fn new(_yarn_pnp: bool) -> Self {
        Self::default()
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        Ok(self.inside(path).and_then(|path| self.files.get(path)).ok_or(io::ErrorKind::NotFound)?.to_vec())
    }

    fn read_to_string(&self, path: &Path) -> io::Result<String> {
        String::from_utf8(self.read(path)?).map_err(io::Error::other)
    }

    fn metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        let inside = self.inside(path);
        let is_file = inside.is_some_and(|path| self.files.get(path).is_some());
        let is_folder = !is_file
            && inside.map_or_else(|| Path::new(&self.folder).starts_with(path), |path| self.files.is_folder(path));
        if is_file || is_folder {
            Ok(FileMetadata::new(is_file, is_folder, false))
        } else {
            Err(io::ErrorKind::NotFound.into())
        }
    }

    fn symlink_metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        self.metadata(path)
    }

    fn read_link(&self, path: &Path) -> Result<PathBuf, ResolveError> {
        Err(ResolveError::NotFound(path.display().to_string()))
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        Ok(path.to_owned())
    }
}
