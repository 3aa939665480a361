//! Reads what a script imports and exports, and the strings in it that might be classes.

use oxc::{
    allocator::{Allocator, CloneIn},
    ast::ast::*,
    ast_visit::{Visit, walk},
};

use crate::{
    classes::Classes,
    unit::{Import, Unit},
};

/// A unit without its code.
pub(super) fn read(program: &Program, classes: &mut Classes) -> Unit {
    let mut reader = Reader { imports: Vec::new(), exports: Vec::new(), classes };
    reader.visit_program(program);
    Unit { code: String::new(), imports: reader.imports, exports: Some(reader.exports) }
}

/// Makes two imports of `import a, * as b`, of which oxc's module transform would keep only `b`.
pub(super) fn split_mixed_imports<'a>(allocator: &'a Allocator, program: &mut Program<'a>) {
    for index in (0..program.body.len()).rev() {
        if let Statement::ImportDeclaration(import) = &mut program.body[index]
            && let Some([_, ImportDeclarationSpecifier::ImportNamespaceSpecifier(_)]) =
                import.specifiers.as_ref().map(|all| all.as_slice())
        {
            let mut namespace = import.clone_in(allocator);
            import.specifiers.as_mut().map(|all| all.pop());
            namespace.specifiers.as_mut().map(|all| all.remove(0));
            program.body.insert(index + 1, Statement::ImportDeclaration(namespace));
        }
    }
}

struct Reader<'c> {
    imports: Vec<Import>,
    exports: Vec<String>,
    classes: &'c mut Classes,
}

impl Reader<'_> {
    fn import(&mut self, source: &StringLiteral, names: Vec<(String, u32)>, passes_all_on: bool) {
        self.imports.push(Import {
            specifier: source.value.to_string(),
            offset: source.span.start,
            names,
            passes_all_on,
        });
    }
}

impl<'a> Visit<'a> for Reader<'_> {
    fn visit_import_declaration(&mut self, import: &ImportDeclaration<'a>) {
        let names = import.specifiers.iter().flatten().filter_map(|specifier| match specifier {
            ImportDeclarationSpecifier::ImportSpecifier(named) => {
                Some((named.imported.name().to_string(), named.span.start))
            }
            ImportDeclarationSpecifier::ImportDefaultSpecifier(default) => {
                Some(("default".to_owned(), default.span.start))
            }
            ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => None,
        });
        self.import(&import.source, names.collect(), false);
    }

    fn visit_import_expression(&mut self, import: &ImportExpression<'a>) {
        match &import.source {
            Expression::StringLiteral(source) => self.import(source, Vec::new(), false),
            Expression::TemplateLiteral(template) if template.expressions.is_empty() => {
                let specifier = template.quasis.iter().map(|part| part.value.raw.as_str()).collect();
                self.imports.push(Import { specifier, offset: template.span.start, ..Import::default() });
            }
            _ => walk::walk_import_expression(self, import),
        }
    }

    fn visit_export_all_declaration(&mut self, export: &ExportAllDeclaration<'a>) {
        self.exports.extend(export.exported.iter().map(|name| name.name().to_string()));
        self.import(&export.source, Vec::new(), export.exported.is_none());
    }

    fn visit_export_from_declaration(&mut self, export: &ExportFromDeclaration<'a>) {
        self.exports.extend(export.specifiers.iter().map(|specifier| specifier.exported.name().to_string()));
        let names =
            export.specifiers.iter().map(|specifier| (specifier.local.name().to_string(), specifier.span.start));
        self.import(&export.source, names.collect(), false);
    }

    fn visit_export_named_declaration(&mut self, export: &ExportNamedDeclaration<'a>) {
        self.exports.extend(export.specifiers.iter().map(|specifier| specifier.exported.name().to_string()));
    }

    fn visit_export_declaration(&mut self, export: &ExportDeclaration<'a>) {
        match &export.declaration {
            Declaration::VariableDeclaration(variables) => {
                let bindings = variables.declarations.iter().flat_map(|variable| variable.id.get_binding_identifiers());
                self.exports.extend(bindings.map(|binding| binding.name.to_string()));
            }
            other => self.exports.extend(other.id().map(|binding| binding.name.to_string())),
        }
        walk::walk_export_declaration(self, export);
    }

    fn visit_export_default_declaration(&mut self, export: &ExportDefaultDeclaration<'a>) {
        self.exports.push("default".into());
        walk::walk_export_default_declaration(self, export);
    }

    fn visit_object_property(&mut self, property: &ObjectProperty<'a>) {
        match (&property.key, &property.value) {
            // JSX has become objects by now. The text and ids in it are many, and are never classes.
            (PropertyKey::StaticIdentifier(key), Expression::StringLiteral(_))
                if key.name == "children" || key.name == "id" => {}
            // As in `clsx({ hidden: !open })`.
            (PropertyKey::StaticIdentifier(key), _) => {
                self.classes.scan(&key.name);
                self.visit_expression(&property.value);
            }
            _ => walk::walk_object_property(self, property),
        }
    }

    fn visit_string_literal(&mut self, literal: &StringLiteral<'a>) {
        self.classes.scan(&literal.value);
    }

    fn visit_template_element(&mut self, element: &TemplateElement<'a>) {
        self.classes.scan(&element.value.cooked.unwrap_or(element.value.raw));
    }
}
