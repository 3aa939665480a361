//! Writes the protocol as one TypeScript file.

use std::collections::BTreeMap;

use ts_rs::{Config, TS, TypeVisitor};

use crate::{Boot, Command, Event, Finding, FromCanvas, Outline, Reply, TestReport, ToCanvas};

pub(crate) struct Declarations {
    config: Config,
    by_name: BTreeMap<String, String>,
}

impl Declarations {
    /// Declares `T` and all that it refers to, and returns how TypeScript spells it.
    pub(crate) fn add<T: TS + 'static>(&mut self) -> String {
        self.visit::<T>();
        T::name(&self.config)
    }
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        T::visit_generics(self);
        if T::output_path().is_none() || self.by_name.contains_key(&T::ident(&self.config)) {
            return;
        }
        let declaration = format!("{}export {}\n", T::docs().unwrap_or_default(), T::decl(&self.config));
        self.by_name.insert(T::ident(&self.config), declaration);
        T::visit_dependencies(self);
    }
}

pub fn typescript() -> String {
    let mut declarations = Declarations { config: Config::new().with_large_int("number"), by_name: BTreeMap::new() };
    let api = Command::declare(&mut declarations).join("\n");
    declarations.add::<(Event, Reply, Boot, ToCanvas, FromCanvas, Outline, Finding, TestReport)>();
    let types = declarations.by_name.into_values().collect::<Vec<_>>().join("\n");
    format!(
        "// Generated from crates/protocol. To refresh it, run the tests with UPDATE_GENERATED=1.\n\n\
         export interface Api {{\n{api}\n}}\n\n{types}"
    )
}
