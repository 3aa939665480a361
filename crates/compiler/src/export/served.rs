//! The files that an export takes along as they are: those in public/, and what a plain site's pages could ask for.

use std::collections::BTreeMap;

use flect_protocol::{File, WorkspacePath, files_under};

use crate::{Build, source::extension};

pub(super) type Served = BTreeMap<WorkspacePath, File>;

/// Hosts and crawlers look for these by name.
const FOR_HOSTS: [&str; 8] =
    [".well-known", ".nojekyll", ".htaccess", "CNAME", "_headers", "_redirects", "robots.txt", "sitemap.xml"];
const CODE: [&str; 5] = ["html", "css", "js", "mjs", "webmanifest"];

/// A folder may also hold notes, a database or a server's source, and those must not be published.
pub(super) fn gather(build: &Build) -> (Served, Vec<&WorkspacePath>) {
    let files = &build.graph.files;
    let public = &files.project.site.public;
    let on_disk = WorkspacePath::new(public).map(|folder| files.context.host.paths_in(&folder)).unwrap_or_default();
    let ignored =
        on_disk.iter().filter(|path| !files.tree.contains_key(*path)).filter_map(|path| files.find_ignored(path));
    let own = |(path, file): (&WorkspacePath, &File)| (path.clone(), file.clone());
    let mut served: Served = files_under(&files.tree, public).into_iter().map(own).chain(ignored).collect();
    if !build.is_plain() {
        return (served, Vec::new());
    }
    let code: Vec<_> =
        files.tree.iter().filter(|(path, _)| CODE.contains(&extension(path))).map(|(_, file)| file.text()).collect();
    let is_named = |name: &str| code.iter().any(|text| text.contains(name));
    let is_hidden = |path: &WorkspacePath| path.split('/').any(|part| part.starts_with('.'));
    let is_for_hosts = |path: &WorkspacePath| path.split('/').next().is_some_and(|first| FOR_HOSTS.contains(&first));
    let is_for_the_web = |path: &WorkspacePath| {
        let kind = mime_guess::from_path(path.as_str()).first_or_octet_stream();
        // A script may put a name together from its folder and its ending.
        let could_be_made_up = !path.folder().is_empty()
            && is_named(&format!("{}/", path.folder()))
            && is_named(&format!(".{}", extension(path)));
        CODE.contains(&extension(path))
            || matches!(kind.type_().as_str(), "image" | "font" | "audio" | "video")
            || is_named(path.file_name())
            || could_be_made_up
    };
    let (taken, left): (Vec<_>, Vec<_>) =
        files.tree.iter().partition(|(path, _)| is_for_hosts(path) || (!is_hidden(path) && is_for_the_web(path)));
    served.extend(taken.into_iter().map(own));
    let left =
        left.into_iter().map(|(path, _)| path).filter(|path| !is_hidden(path) && !served.contains_key(*path)).collect();
    (served, left)
}
