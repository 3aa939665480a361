//! A board that is named by its workflow or its ledger. It is worked on in this process, whether or not Flect is open.

mod lines;

use std::{
    collections::{HashMap, HashSet},
    io::{IsTerminal, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use flect_board::{Board, Computer, Models, Venue, Workflow, examine};
use flect_protocol::{Attempt, Command, PendingApproval, Problem, Result};
use serde_json::{Value, json};
use tokio::task::block_in_place;

pub(crate) use self::lines::{print, print_json};
use crate::{Printed, Style, descriptor, grammar::Site, output::FAILURE, system};

/// Finds the models that the user has connected, given the data folder and the environment.
pub type FindModels = fn(&Path, HashMap<String, String>) -> Arc<dyn Models>;

/// It keeps the data folder `home` and the control descriptor out of every jail.
pub fn computer(home: &Path, environment: HashMap<String, String>) -> Computer {
    Computer::new(environment, descriptor::folder().into_iter().chain([home.to_owned()]).collect())
}

pub(crate) struct Local {
    workflow: Workflow,
    computer: Computer,
    models: Arc<dyn Models>,
}

impl Local {
    pub fn new(workflow: Option<&Path>, find_models: FindModels) -> Result<Self> {
        let home = system::data_folder()?;
        let computer = computer(&home, system::environment());
        let workflow = Workflow::read(workflow, computer.variable("HOME"))?;
        Ok(Self { workflow, computer, models: find_models(&home, system::environment()) })
    }

    /// For a command that takes no ledger: by default the current folder's workflow, or else the app's.
    pub fn nearby(workflow: Option<PathBuf>, find_models: FindModels) -> Result<Self> {
        let usual = [PathBuf::new(), system::data_folder()?].map(|folder| folder.join(Workflow::FILE_NAME));
        Self::new(workflow.or(usual.into_iter().find(|file| file.exists())).as_deref(), find_models)
    }

    pub async fn run(&self, command: &Command, site: Site) -> Result<Value> {
        let ledger = site.state.or(self.workflow.ledger()).ok_or("none was named").or_fail("find the ledger")?;
        let (board, venue) = (block_in_place(|| Board::open(&ledger))?, self.venue());
        if !matches!(command, Command::StartCouncil(_) | Command::StartBuild(_)) {
            return board.dispatch(command, &venue).await;
        }
        let quit = system::quit_signal()?;
        let attend = async {
            tokio::select! {
                () = quit => board.stop().await,
                Ok(()) = mention_approvals(&board, &ledger), if std::io::stderr().is_terminal() => {}
            }
            std::future::pending().await
        };
        tokio::select! {
            outcome = board.dispatch(command, &venue) => outcome,
            never = attend => never,
        }
    }

    pub fn validate(&self, style: Style) -> Result<Printed> {
        let Workflow { file, default_agent, agents, notes, .. } = &self.workflow;
        let file = file
            .as_ref()
            .ok_or_else(|| Problem::not_found("There is no workflow.yaml here.", "Name one with --workflow."))?;
        let declared: Vec<_> = agents.iter().filter(|(_, entry)| entry.is_declared).map(|(name, _)| name).collect();
        let file = file.to_string_lossy();
        let report =
            json!({ "ok": true, "workflow": file, "default_agent": default_agent, "agents": declared, "notes": notes });
        print("validate", report, style)
    }

    pub async fn doctor(&self, style: Style) -> Result<Printed> {
        let findings = examine(&self.venue()).await;
        let exit_code = if findings.iter().any(|finding| finding.status == "failed") { FAILURE } else { 0 };
        Ok(Printed { exit_code, ..print("doctor", json!(findings), style)? })
    }

    fn venue(&self) -> Venue<'_> {
        Venue { workflow: &self.workflow, app: None, computer: &self.computer, models: &*self.models }
    }
}

/// Someone at a terminal would otherwise not know why nothing happens.
async fn mention_approvals(board: &Board, ledger: &Path) -> Result<()> {
    let (mut changes, mut mentioned) = (board.changes()?, HashSet::new());
    while changes.changed().await.is_ok() {
        for PendingApproval { approval, agent, .. } in block_in_place(|| board.pending_approvals())? {
            if mentioned.insert(approval.id.clone()) {
                let (asked, id) = (lines::plain(&format!("{agent} asks to run: {}", approval.reason)), approval.id);
                let _ = writeln!(std::io::stderr(), "{asked}\n  flect approval approve|deny {id} --state {ledger:?}");
            }
        }
    }
    Ok(())
}
