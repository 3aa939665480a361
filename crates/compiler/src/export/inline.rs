//! Brings into a single page the files that its scripts and styles name by path.

use super::page::Served;
use crate::files::Files;

const OPENINGS: [char; 4] = ['"', '\'', '`', '('];
const CLOSINGS: [char; 5] = ['"', '\'', '`', ')', '\\'];

pub(super) fn named_files(files: &Files, mut html: String, served: &Served) -> String {
    let (site, mut sprites) = (&files.project.site, String::new());
    for (path, file) in served.iter().filter(|(path, _)| !path.ends_with(".html")) {
        let own = site.path_of(path);
        let mut is_sprite = false;
        for spelling in [format!("{}{own}", site.base), format!("/{own}"), format!("./{own}"), own.to_owned()] {
            // From the end, so that the earlier offsets hold.
            for start in html.rmatch_indices(&spelling).map(|(start, _)| start).collect::<Vec<_>>() {
                let (range, after) = (start..start + spelling.len(), &html[start + spelling.len()..]);
                if !html[..start].ends_with(OPENINGS) || !spelling.contains(['.', '/']) {
                    continue;
                }
                if after.starts_with(CLOSINGS) {
                    html.replace_range(range, &files.address(path, file));
                } else if after.starts_with('#') && path.ends_with(".svg") {
                    // Browsers refuse `<use>` of a data: address, and take one of the page's own elements.
                    html.replace_range(range, "");
                    is_sprite = true;
                }
            }
        }
        let text = file.text();
        sprites.extend(text.find("<svg").filter(|_| is_sprite).map(|start| &text[start..]));
    }
    if !sprites.is_empty() {
        let end = html.rfind("</body>").filter(|end| !html[*end..].contains("</script")).unwrap_or(html.len());
        html.insert_str(
            end,
            &format!(
                "<div aria-hidden=\"true\" style=\"position:absolute;width:0;height:0;overflow:hidden\">{sprites}</div>"
            ),
        );
    }
    html
}
