//! The files that a new app begins with.

use bytes::Bytes;
use flect_protocol::{Result, Starter, Tree, WorkspacePath};
use include_dir::{Dir, DirEntry, include_dir};

use crate::file;

static TEMPLATES: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates");

/// An ordinary Vite project that lacks only `src/App.tsx`.
pub fn scaffold() -> Result<Tree> {
    let mut tree = Tree::new();
    lay_over(&mut tree, "base", TEMPLATES.entries())?;
    Ok(tree)
}

pub(crate) fn starter(starter: Starter) -> Result<(&'static str, Tree)> {
    let (layers, name, hue): (&[&str], _, _) = match starter {
        Starter::Tasks => (&["shared", "calendar", "tasks"], "Tasks", 225),
        Starter::Notes => (&["shared", "notes"], "Notes", 75),
        Starter::Expenses => (&["shared", "calendar", "expenses"], "Expenses", 160),
    };
    let mut tree = scaffold()?;
    for layer in layers {
        lay_over(&mut tree, layer, TEMPLATES.entries())?;
    }
    for (path, from, to) in [
        ("index.html", "<title>App<", format!("<title>{name}<")),
        ("src/index.css", "--hue: 225", format!("--hue: {hue}")),
    ] {
        if let Some(own) = tree.get_mut(path) {
            *own = file(own.text().replace(from, &to).into());
        }
    }
    Ok((name, tree))
}

fn lay_over(tree: &mut Tree, template: &str, entries: &'static [DirEntry<'static>]) -> Result<()> {
    for entry in entries {
        let Ok(path) = entry.path().strip_prefix(template) else { continue };
        lay_over(tree, template, entry.children())?;
        if let Some(source) = entry.as_file() {
            // Under its real name it would apply to this repository too.
            let path = path.to_string_lossy().replace("gitignore", ".gitignore");
            tree.insert(WorkspacePath::new(&path)?, file(Bytes::from_static(source.contents())));
        }
    }
    Ok(())
}
