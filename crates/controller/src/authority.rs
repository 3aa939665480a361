//! Who may do what. The match is exhaustive, so a new command forces a decision.

use flect_protocol::{Caller, Command, ErrorCode, Problem, Result};

pub(crate) fn authorise(caller: Caller, command: &Command) -> Result<()> {
    use Command::*;
    let (is_shaper, is_app) = (matches!(caller, Caller::Shaper(_)), matches!(caller, Caller::App(_)));
    let besides_the_person = match command {
        ListFiles(_) | ReadFile(_) | SearchFiles(_) | EditFiles(_) | RunCheck(_) | ReloadCanvas(_) => is_shaper,
        ReadDiagnostics(_) | ReadSnapshot(_) | ReadElement(_) | TakeScreenshot(_) | ListActions(_) => {
            is_shaper || is_app
        }
        // Whoever can change the app's code never touches its real data.
        InvokeAction(action) => is_app || (is_shaper && action.copy == Some(true)),
        OpenFolder(_) => caller == Caller::Launcher,
        ReadState(_)
        | SetRail(_)
        | CreateWorkspace(_)
        | OpenWorkspace(_)
        | RenameWorkspace(_)
        | DeleteWorkspace(_)
        | RecoverWorkspace(_)
        | PurgeWorkspace(_)
        | OpenInEditor(_)
        | RevealFolder(_)
        | ChooseFolder(_)
        | OpenLink(_)
        | ListHistory(_)
        | ReadChanges(_)
        | Bookmark(_)
        | PreviewEntry(_)
        | Restore(_)
        | Undo(_)
        | Redo(_)
        | PickElement(_)
        | EditText(_)
        | CancelPointing(_)
        | EnterSafeMode(_)
        | LeaveSafeMode(_)
        | RestoreLastGood(_)
        | DismissLink(_)
        | ReadConversation(_)
        | SendMessage(_)
        | RetryTurn(_)
        | StopTurn(_)
        | Unqueue(_)
        | NewConversation(_)
        | ReadDraft(_)
        | SaveDraft(_)
        | ListModels(_)
        | SelectModel(_)
        | FavoriteModel(_)
        | ConnectProvider(_)
        | DisconnectProvider(_) => false,
    };
    if caller == Caller::Shell || besides_the_person {
        return Ok(());
    }
    Err(Problem::new(
        ErrorCode::Unauthorized,
        format!("This caller may not use {} in that way.", command.name()),
        "Ask the user to do it in Flect.",
    ))
}
