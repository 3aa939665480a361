//! Gives Tauri the same embedded shell that the server has, so the executable holds it once.

use std::borrow::Cow;

use tauri::utils::assets::{AssetKey, AssetsIter, CspHash};

pub struct Shell;

impl tauri::Assets<tauri::Wry> for Shell {
    fn get(&self, key: &AssetKey) -> Option<Cow<'_, [u8]>> {
        flect_embedded::shell_file(key.as_ref().trim_start_matches('/')).map(Cow::Borrowed)
    }

    fn iter(&self) -> Box<AssetsIter<'_>> {
        Box::new(flect_embedded::SHELL.iter().map(|(name, bytes)| (Cow::Borrowed(*name), Cow::Borrowed(*bytes))))
    }

    /// The shell has no inline scripts.
    fn csp_hashes(&self, _page: &AssetKey) -> Box<dyn Iterator<Item = CspHash<'_>> + '_> {
        Box::new(std::iter::empty())
    }
}
