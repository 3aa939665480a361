//! Brings into a single page the files that its scripts and styles name by path.

use std::{
    collections::{BTreeSet, HashMap},
    sync::LazyLock,
};

use flect_protocol::WorkspacePath;
use regex::Regex;

use super::served::Served;
use crate::files::Files;

const MAX_PAGE_BYTES: usize = 100 << 20;
/// A bare `data.json` may be a label or a key. After one of these it is an address.
const BEFORE_AN_ADDRESS: [&str; 7] = ["fetch(", "url(", "Audio(", "src=", "src:", "href=", "href:"];

/// Returns the page, and the files that are now in it.
pub(super) fn named_files<'a>(
    files: &Files,
    html: &str,
    served: &'a Served,
) -> Result<(String, BTreeSet<&'a WorkspacePath>), String> {
    static QUOTED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"["'`(]([^"'`()\\\n#]*\.[0-9A-Za-z]+)"#).expect("it is valid"));
    let site = &files.project.site;
    let by_name: HashMap<_, _> = served
        .iter()
        .filter(|(path, _)| !path.ends_with(".html"))
        .map(|entry| (site.path_of(entry.0), entry))
        .collect();
    let (mut page, mut done, mut brought, mut sprites) = (String::new(), 0, BTreeSet::new(), BTreeSet::new());
    for spelling in QUOTED.captures_iter(html).filter_map(|found| found.get(1)) {
        let (written, before, after) = (spelling.as_str(), &html[..spelling.start()], &html[spelling.end()..]);
        let name =
            [site.base.as_str(), "/", "./"].iter().find_map(|start| written.strip_prefix(start)).unwrap_or(written);
        let is_address = written.contains('/')
            || BEFORE_AN_ADDRESS.iter().any(|word| before.trim_end_matches(['"', '\'', '`']).ends_with(word));
        let Some((path, file)) = by_name.get(name).filter(|_| is_address) else { continue };
        let address = match after.chars().next() {
            Some('"' | '\'' | '`' | ')' | '\\') => files.address(path, file),
            // Browsers refuse `<use>` of a data: address, and take one of the page's own elements.
            Some('#') if path.ends_with(".svg") => {
                sprites.insert(*path);
                String::new()
            }
            _ => continue,
        };
        page.extend([&html[done..spelling.start()], &address]);
        done = spelling.end();
        brought.insert(*path);
        if page.len() > MAX_PAGE_BYTES {
            return Err(format!("With {path} the page would pass {} MiB. Export it as a site.", MAX_PAGE_BYTES >> 20));
        }
    }
    page.push_str(&html[done..]);
    if !sprites.is_empty() {
        let texts: Vec<_> = sprites.into_iter().map(|path| served[path].text()).collect();
        let sprites: String = texts.iter().filter_map(|text| Some(&text[text.find("<svg")?..])).collect();
        let end = page.rfind("</body>").filter(|end| !page[*end..].contains("</script")).unwrap_or(page.len());
        page.insert_str(
            end,
            &format!(
                "<div aria-hidden=\"true\" style=\"position:absolute;width:0;height:0;overflow:hidden\">{sprites}</div>"
            ),
        );
    }
    Ok((page, brought))
}
