//! The desktop as seen from the window. Tauri's plugins are used from Rust only; no page can call them.

use std::{
    ffi::OsStr,
    path::{Path, PathBuf},
    sync::OnceLock,
};

use flect_controller::Desktop;
use flect_protocol::{Problem, Result};
use futures::future::BoxFuture;
use tauri::AppHandle;
use tauri_plugin_dialog::DialogExt;
use tauri_plugin_shell::ShellExt;

use crate::desktop::{System, cannot_run, editor};

#[derive(Default)]
pub struct Windowed(OnceLock<AppHandle>);

impl Windowed {
    pub fn attach(&self, app: AppHandle) {
        let _ = self.0.set(app);
    }

    fn app(&self) -> Result<&AppHandle> {
        self.0.get().ok_or_else(|| Problem::unavailable("The window is still opening.", "Try again."))
    }
}

impl Desktop for Windowed {
    fn open_in_editor(&self, folder: &Path) -> Result<()> {
        let (program, arguments) = editor(folder)?;
        self.app()?
            .shell()
            .command(&program)
            .args(arguments)
            .spawn()
            .map(drop)
            .map_err(|error| cannot_run(&program, error))
    }

    fn open(&self, target: &OsStr) -> Result<()> {
        System.open(target)
    }

    #[cfg(target_os = "macos")]
    fn forget_web_data(&self, browser_folder: &Path) {
        let store = super::platform::store_id(browser_folder);
        let remove = move || <wry::WebView as wry::WebViewExtDarwin>::remove_data_store(&store, drop);
        let _ = self.app().map(|app| app.run_on_main_thread(remove));
    }

    fn choose_folder(&self, zip: bool) -> BoxFuture<'_, Result<Option<PathBuf>>> {
        Box::pin(async move {
            let (sender, chosen) = tokio::sync::oneshot::channel();
            let (picker, answer) = (self.app()?.dialog().file(), |path| drop(sender.send(path)));
            if zip {
                picker.set_title("Import a zip file").add_filter("Zip files", &["zip"]).pick_file(answer);
            } else {
                picker.set_title("Open a folder").pick_folder(answer);
            }
            Ok(chosen.await.ok().flatten().and_then(|folder| folder.into_path().ok()))
        })
    }
}
