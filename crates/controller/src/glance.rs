//! The open workspace in a few lines. Every text is cut to a size, so the whole stays under 4 KB.

use flect_protocol::{
    AppState, CanvasGlance, Inspection, Proposal, Severity, WorkspaceGlance, limits::one_line, redact,
};

pub(crate) fn glance(state: &AppState, sequence: u64) -> Inspection {
    let cut = |text: &str, bytes| one_line(&redact(text), bytes);
    let line = |text: &String| cut(text, 120);
    let of = |severity| state.canvas.diagnostics.iter().filter(move |diagnostic| diagnostic.severity == severity);
    Inspection {
        workspace: WorkspaceGlance {
            id: state.workspace.id,
            name: line(&state.workspace.name),
            folder: one_line(&state.workspace.folder, 400),
        },
        sequence,
        revision: state.revision,
        canvas: CanvasGlance {
            phase: state.canvas.phase,
            width: state.width,
            preview: state.canvas.preview.as_ref().map(|preview| line(&preview.title)),
            errors: of(Severity::Error).count(),
            warnings: of(Severity::Warning).count(),
            first_error: of(Severity::Error).next().map(|error| cut(&error.to_string(), 200)),
        },
        proposal: state.proposal.clone().map(|proposal| Proposal { title: line(&proposal.title), ..proposal }),
        target: state.target,
        turn: state.conversation.working.as_ref().map(line),
        model: state.model.active.as_ref().map(|model| line(&model.id)),
        undo: state.history.undo.as_ref().map(line),
        redo: state.history.redo.as_ref().map(line),
        rail: state.rail,
        problem: state.problem.as_ref().map(|problem| line(&problem.message)),
    }
}
