//! Compiles one script with oxc: types out, JSX and Fast Refresh in, imports turned into calls.

mod interface;
mod nesting;

use std::{borrow::Cow, path::Path};

use flect_protocol::{Diagnostic, DiagnosticKind, WorkspacePath};
use oxc::{
    allocator::Allocator,
    ast::ast::Statement,
    codegen::{Codegen, CodegenOptions, CodegenReturn, CommentOptions},
    diagnostics::Diagnostics,
    parser::Parser,
    semantic::SemanticBuilder,
    span::{GetSpan, SourceType},
    transformer::{JsxOptions, ReactRefreshOptions, TransformOptions, Transformer},
    transformer_plugins::ModuleRunnerTransform,
};

pub(crate) use self::nesting::{STACK_BYTES, on_own_stack};
use crate::{classes::Classes, resolve::Source, unit::Unit};

pub(crate) const EXPORTS: &str = "__vite_ssr_exports__";
/// What the runtime passes to a module, under the names that oxc's transforms call.
pub(crate) const PARAMETERS: &str = "__vite_ssr_exports__, __vite_ssr_import__, __vite_ssr_dynamic_import__, \
    __vite_ssr_exportAll__, __vite_ssr_import_meta__, $RefreshReg$, $RefreshSig$";

type Outcome<T> = Result<T, Vec<Diagnostic>>;

/// A script's text. One inside a page is padded to where it stands there, so its locations are the page's.
pub(crate) fn text_of<'a>(source: &Source, file: &'a str) -> Cow<'a, str> {
    let Source::Inline(_, start, end) = *source else { return file.into() };
    // Each blank is as long as what it stands for, both in bytes and in the UTF-16 units that columns count.
    let blank = |character: char| match character.len_utf8() {
        1 if character == '\n' => "\n",
        1 => " ",
        2 => "\u{a0}",
        3 => "\u{2003}",
        _ => "\u{a0}\u{a0}",
    };
    let padding: String = file[..start].chars().map(blank).collect();
    (padding + &file[start..end]).into()
}

pub(crate) fn compile(path: &WorkspacePath, text: &str, classes: &mut Classes) -> Outcome<Unit> {
    nesting::with_room(path, text, || {
        transform(path, text, classes, false, |unit, printed| Unit { code: printed.code, ..unit })
    })
}

/// Checks a classic script, which the page then loads as it is.
pub(crate) fn check_classic(path: &WorkspacePath, text: &str, classes: &mut Classes) -> Outcome<()> {
    nesting::with_room(path, text, || {
        let allocator = Allocator::default();
        let parsed = Parser::new(&allocator, text, SourceType::script()).parse();
        fail_on(path, text, &parsed.diagnostics)?;
        let checked = SemanticBuilder::new_compiler().with_check_syntax_error(true).build(&parsed.program);
        fail_on(path, text, &checked.diagnostics)?;
        interface::read(&parsed.program, classes);
        Ok(())
    })
}

/// Where a line and column of the compiled code came from. All count from 1.
///
/// The map is made on request: errors are rare, and making one for every edit would slow them all.
pub(crate) fn locate(path: &WorkspacePath, text: &str, line: u32, column: u32) -> Option<(u32, u32)> {
    let look_up = |_, printed: CodegenReturn| {
        let map = printed.map?;
        let token =
            map.lookup_token_approx(&map.generate_lookup_table(), line.checked_sub(1)?, column.saturating_sub(1))?;
        Some((token.get_src_line() + 1, token.get_src_col() + 1))
    };
    nesting::on_own_stack(path, text, || transform(path, text, &mut Classes::default(), true, look_up)).ok()?
}

fn transform<T>(
    path: &WorkspacePath,
    text: &str,
    classes: &mut Classes,
    with_map: bool,
    finish: impl FnOnce(Unit, CodegenReturn) -> T,
) -> Outcome<T> {
    let allocator = Allocator::default();
    let parsed = Parser::new(&allocator, text, module_type(path)).parse();
    fail_on(path, text, &parsed.diagnostics)?;
    let mut program = parsed.program;
    program.hashbang = None;

    let checked = SemanticBuilder::new_compiler()
        .with_excess_capacity(2.0)
        .with_enum_eval(true)
        .with_check_syntax_error(true)
        .build(&program);
    fail_on(path, text, &checked.diagnostics)?;
    let scoping = checked.semantic.into_scoping();
    let jsx = JsxOptions { development: true, refresh: Some(ReactRefreshOptions::default()), ..JsxOptions::enable() };
    let options = TransformOptions { jsx, ..TransformOptions::default() };
    let transformed =
        Transformer::new(&allocator, Path::new(path.as_str()), &options).build_with_scoping(scoping, &mut program);
    fail_on(path, text, &transformed.diagnostics)?;

    // In TypeScript oxc allows several, since all but one may be types. Those have gone by now.
    if let Some(second) = program.body.iter().filter(|it| matches!(it, Statement::ExportDefaultDeclaration(_))).nth(1) {
        let fault = Diagnostic::error(DiagnosticKind::Compile, "A module can have only one default export.");
        return Err(vec![fault.at_offset(path, text, second.span().start as usize)]);
    }

    interface::split_mixed_imports(&allocator, &mut program);
    let unit = interface::read(&program, classes);
    let scoping = SemanticBuilder::new().build(&program).semantic.into_scoping();
    ModuleRunnerTransform::new().transform(&allocator, &mut program, scoping);

    let source_map_path = with_map.then(|| path.as_str().into());
    let options = CodegenOptions {
        comments: CommentOptions::disabled(),
        source_map_path,
        indent_width: 0,
        ..CodegenOptions::default()
    };
    Ok(finish(unit, Codegen::new().with_options(options).build(&program)))
}

/// Any JavaScript file may hold JSX, as it may for the tools that people come from.
pub(crate) fn module_type(path: &WorkspacePath) -> SourceType {
    SourceType::from_path(path.as_str())
        .ok()
        .filter(|kind| kind.is_typescript())
        .unwrap_or(SourceType::jsx())
        .with_module(true)
}

fn fail_on(path: &WorkspacePath, text: &str, diagnostics: &Diagnostics) -> Outcome<()> {
    let errors = diagnostics.errors().take(flect_protocol::limits::MAX_DIAGNOSTICS).map(|error| {
        let help = error.help.as_ref().map(|help| format!(" ({help})")).unwrap_or_default();
        let label = error.labels.iter().find(|label| label.primary()).or(error.labels.first());
        let offset = label.map_or(0, |label| label.offset() as usize);
        Diagnostic::error(DiagnosticKind::Compile, format!("{}{help}", error.message)).at_offset(path, text, offset)
    });
    if diagnostics.has_errors() { Err(errors.collect()) } else { Ok(()) }
}
