//! Routes each command to the part that carries it out.

// Passing `()` to `reply` is how a command with no output gets checked like the rest.
#![expect(clippy::unit_arg)]

use std::{path::Path, sync::Arc};

use flect_protocol::{limits::RAIL_WIDTHS, *};
use flect_workspace::reading;
use serde_json::Value;
use tokio::task::block_in_place;

use crate::{Controller, apps::App, authority::authorise};

/// Encodes the output, and has the compiler check that it is the one that the command declares.
fn reply<R: Request>(_request: &R, output: R::Output) -> Result<Value> {
    serde_json::to_value(output).or_fail("encode a command's result")
}

impl Controller {
    /// `caller` comes from the adapter that received the command, never from the command.
    pub async fn dispatch(self: &Arc<Self>, caller: Caller, command: Command) -> Result<Value> {
        authorise(caller, &command)?;
        let app = match caller {
            Caller::Shaper(workspace) | Caller::App(workspace) => self.apps.get(workspace)?,
            Caller::Shell | Caller::Launcher => self.apps.open(),
        };
        let (workspace, stage, chat) = (&app.workspace, &app.stage, &app.chat);
        self.prepare(caller, &command, &app).await?;
        let canvas = |copy: Option<bool>| stage.canvas(copy == Some(true));
        match &command {
            Command::ReadState(it) => reply(it, self.hub.state()),
            Command::SetRail(it) => reply(it, block_in_place(|| self.set_rail(it))?),

            Command::CreateWorkspace(it) => reply(it, block_in_place(|| self.apps.create(it))?),
            Command::OpenWorkspace(it) => reply(it, block_in_place(|| self.apps.switch_to(it.id))?),
            Command::OpenFolder(it) => reply(it, block_in_place(|| self.apps.open_folder(Path::new(&it.path)))?),
            Command::RenameWorkspace(it) => {
                reply(it, self.apps.change_catalog(|catalog| catalog.rename(it.id, &it.name))?)
            }
            Command::DeleteWorkspace(it) => reply(it, self.apps.delete(it.id).await?),
            Command::RecoverWorkspace(it) => {
                reply(it, self.apps.change_catalog(|catalog| catalog.set_trashed(it.id, false))?)
            }
            Command::PurgeWorkspace(it) => {
                self.apps.purge(it.id)?;
                reply(it, self.desktop.forget_web_data(&self.browser_folder(it.id)))
            }
            Command::OpenInEditor(it) => reply(it, block_in_place(|| self.desktop.open_in_editor(&workspace.root))?),
            Command::RevealFolder(it) => reply(it, block_in_place(|| self.desktop.open(workspace.root.as_os_str()))?),
            Command::ChooseFolder(it) => {
                reply(it, self.desktop.choose_folder().await?.map(|folder| folder.display().to_string()))
            }
            Command::OpenLink(it) if is_openable(&it.url) => {
                reply(it, block_in_place(|| self.desktop.open(it.url.as_ref()))?)
            }
            Command::OpenLink(_) => Err(Problem::rejected(
                "Flect opens only http, https and mailto addresses.",
                "Copy the address instead.",
            )),

            Command::ListHistory(it) => {
                reply(it, block_in_place(|| workspace.history(it.before, it.bookmarked == Some(true)))?)
            }
            Command::ReadChanges(it) => reply(it, block_in_place(|| workspace.changes_of(it.entry))?),
            Command::Bookmark(it) => reply(it, block_in_place(|| workspace.bookmark(it.entry, it.bookmarked))?),
            Command::PreviewEntry(it) => {
                let as_of = |entry| workspace.as_of(entry).map(|(title, head)| (Preview { entry, title }, head));
                reply(it, stage.preview(block_in_place(|| it.entry.map(as_of).transpose())?).await)
            }
            Command::Restore(it) => {
                reply(it, stage.verdict(block_in_place(|| workspace.restore(it.entry, it.data))?).await?)
            }
            Command::Undo(it) => reply(it, stage.verdict(block_in_place(|| workspace.undo(it.entry))?).await?),
            Command::Redo(it) => reply(it, stage.verdict(block_in_place(|| workspace.redo())?).await?),

            Command::ListFiles(it) => reply(it, reading::list(&workspace.head(), it.path.as_deref())?),
            Command::ReadFile(it) => {
                reply(it, block_in_place(|| reading::read(&workspace.head(), &it.path, it.from, it.to))?)
            }
            Command::SearchFiles(it) => reply(it, block_in_place(|| reading::search(&workspace.head(), &it.pattern))?),
            Command::EditFiles(it) => reply(it, stage.verdict(block_in_place(|| app.edit(caller, it))?).await?),
            Command::ReadDiagnostics(it) => reply(it, stage.verdict(workspace.head().revision).await?),

            Command::RunCheck(it) => reply(it, self.check(&app, it.check).await?),

            Command::ReadSnapshot(it) => reply(it, canvas(it.copy).await?.snapshot(it.node.clone()).await?),
            Command::ReadElement(it) => reply(it, canvas(it.copy).await?.element(it.target.clone()).await?),
            Command::TakeScreenshot(it) => reply(it, canvas(it.copy).await?.screenshot().await?),
            Command::ListActions(it) => reply(it, canvas(it.copy).await?.actions().await?),
            Command::InvokeAction(it) => reply(it, canvas(it.copy).await?.invoke(it).await?),
            Command::PickElement(it) => reply(it, self.pointing.pick(&app).await?),
            Command::EditText(it) => reply(it, self.pointing.edit_text(&app, &it.node).await?),
            Command::CancelPointing(it) => reply(it, drop(self.pointing.cancel())),

            Command::EnterSafeMode(it) => {
                self.safety.enter();
                reply(it, chat.stop().await)
            }
            Command::LeaveSafeMode(it) => reply(it, self.safety.leave(stage).await),
            Command::RestoreLastGood(it) => {
                let revision = block_in_place(|| workspace.restore_last_good())?;
                // Built first, so that the revision that failed does not run again on the way.
                stage.verdict(revision).await?;
                self.safety.leave(stage).await;
                reply(it, stage.verdict(revision).await?)
            }

            Command::ReloadCanvas(it) => {
                stage.reload().await;
                reply(it, stage.verdict(workspace.head().revision).await?)
            }
            Command::DismissLink(it) => reply(it, stage.dismiss_link()),

            Command::ReadConversation(it) => reply(it, block_in_place(|| chat.page(it.before))?),
            Command::SendMessage(it) => reply(it, block_in_place(|| self.send_message(&app, it))?),
            Command::RetryTurn(it) => reply(it, block_in_place(|| self.retry_turn(&app))?),
            Command::StopTurn(it) => reply(it, chat.stop().await),
            Command::Unqueue(it) => reply(it, block_in_place(|| chat.unqueue(it.id))?),
            Command::NewConversation(it) => reply(it, self.apps.new_conversation(&app).await?),
            Command::ReadDraft(it) => {
                reply(it, Draft { text: block_in_place(|| self.apps.catalog.draft(it.workspace))? })
            }
            Command::SaveDraft(it) => {
                reply(it, block_in_place(|| self.apps.catalog.save_draft(it.workspace, &it.text))?)
            }

            Command::ListModels(it) => reply(it, self.models.list(it.refresh == Some(true)).await),
            Command::SelectModel(it) => reply(it, self.models.select(&it.id)?),
            Command::FavoriteModel(it) => reply(it, self.models.favorite(&it.id, it.favorite)?),
            Command::ConnectProvider(it) => reply(it, self.models.connect(it).await?),
            Command::DisconnectProvider(it) => reply(it, self.models.disconnect(it.provider).await?),
        }
    }

    /// What has to happen first, for a whole kind of command.
    async fn prepare(&self, caller: Caller, command: &Command, app: &App) -> Result<()> {
        use Command::*;
        if matches!(caller, Caller::Shaper(_) | Caller::App(_)) {
            if self.safety.is_on() {
                return Err(Problem::unavailable("Safe mode is on.", "Wait until the user has left it."));
            }
            // The agent works on the app as it is, so that is what must be on show.
            app.stage.preview(None).await;
        }
        match command {
            CreateWorkspace(_) | OpenWorkspace(_) | OpenFolder(_) | DeleteWorkspace(_) | PreviewEntry(_)
            | ReloadCanvas(_) => app.stage.let_save().await,
            InvokeAction(action) if matches!(caller, Caller::App(_)) && action.copy != Some(true) => {
                block_in_place(|| app.begin_use())?
            }
            _ => {}
        }
        Ok(())
    }

    fn set_rail(&self, change: &SetRail) -> Result<()> {
        if change.width.is_some_and(|width| !RAIL_WIDTHS.contains(&width)) {
            let (least, most) = RAIL_WIDTHS.into_inner();
            return Err(Problem::invalid(
                format!("The rail is {least} to {most} pixels wide."),
                "Choose a width in that range.",
            ));
        }
        let rail = self.settings.update(|rail: &mut Rail| {
            *rail = Rail {
                width: change.width.unwrap_or(rail.width),
                collapsed: change.collapsed.unwrap_or(rail.collapsed),
            };
        })?;
        self.hub.update(|state| state.rail = rail);
        Ok(())
    }
}
