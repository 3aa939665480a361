//! Local control: the one grant under which outside programs drive Flect. Only the person makes it.

mod clients;
mod receipts;

use std::sync::Arc;

use flect_protocol::{
    Attempt, CONTROL_VERSION, Caller, CancelCard, Command, ControlStatus, EncodedReceipt, Envelope, Problem, Result,
    StartBuild, StartCouncil, WorkspaceId, authorise,
};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

pub use self::clients::Visit;
use self::{clients::Clients, receipts::Receipts};
use crate::{Controller, Feed, Origin};

const LONG_RESULT_BYTES: usize = 256 << 10;

/// The listener and the descriptor that leads to it. Dropping it takes the descriptor away.
pub trait Door: Send {
    fn point_at(&mut self, workspace: WorkspaceId) -> Result<()>;
}

/// Starts to listen for a grant, until it is revoked.
pub type OpenDoor = fn(Arc<Grant>) -> Result<Box<dyn Door>>;

type Granted = (Arc<Grant>, Box<dyn Door>);

pub(crate) struct Control {
    open_door: OpenDoor,
    granted: Mutex<Option<Granted>>,
}

impl Control {
    pub fn new(open_door: OpenDoor) -> Self {
        Self { open_door, granted: Mutex::default() }
    }

    pub fn status(&self) -> ControlStatus {
        let clients = self.granted.lock().as_ref().map(|(grant, _)| grant.clients.list());
        ControlStatus { enabled: clients.is_some(), clients: clients.unwrap_or_default() }
    }
}

impl Controller {
    pub(crate) fn enable_control(self: &Arc<Self>) -> Result<ControlStatus> {
        {
            let mut granted = self.control.granted.lock();
            if granted.is_none() {
                let grant = Arc::new(Grant {
                    controller: Arc::clone(self),
                    revoked: CancellationToken::new(),
                    clients: Arc::new(Clients::new(Arc::clone(&self.hub))),
                    receipts: Receipts::default(),
                    claimed: Mutex::default(),
                });
                let unless_granted = grant.revoked.clone().drop_guard();
                let mut door = (self.control.open_door)(Arc::clone(&grant))?;
                door.point_at(self.hub.workspace())?;
                unless_granted.disarm();
                *granted = Some((grant, door));
                self.hub.update(|state| state.control = true);
            }
        }
        Ok(self.control.status())
    }

    pub(crate) fn disable_control(&self) -> ControlStatus {
        {
            let mut granted = self.control.granted.lock();
            if let Some((grant, door)) = granted.take() {
                // The descriptor goes first, so that it never leads to a port that is free.
                drop(door);
                grant.revoked.cancel();
            }
            self.hub.update(|state| state.control = false);
        }
        self.control.status()
    }

    /// Keeps the descriptor on the open workspace.
    pub(crate) fn point_control(&self) -> Result<()> {
        self.control.granted.lock().as_mut().map_or(Ok(()), |(_, door)| door.point_at(self.hub.workspace()))
    }
}

/// All that a holder of the bearer can reach.
pub struct Grant {
    controller: Arc<Controller>,
    pub revoked: CancellationToken,
    clients: Arc<Clients>,
    receipts: Receipts,
    /// The sequence that a running command has staked its claim on.
    claimed: Mutex<Option<u64>>,
}

impl Grant {
    /// The client counts as waiting until the result is dropped.
    pub fn admit(&self, client: &str) -> Visit {
        self.clients.visit(client)
    }

    pub fn workspace(&self) -> WorkspaceId {
        self.controller.hub.workspace()
    }

    pub fn sequence(&self) -> u64 {
        self.controller.hub.journal.sequence()
    }

    pub fn follow(&self, after: Option<u64>) -> Result<Feed> {
        self.controller.hub.journal.follow(after)
    }

    /// For a read that comes with no envelope.
    pub async fn read(&self, visit: &Visit, workspace: WorkspaceId, command: Command) -> Result<serde_json::Value> {
        let origin = Origin { client: Some(visit.client.clone()), ..Caller::Outside(workspace).into() };
        self.controller.dispatch(origin, command).await
    }

    /// Runs the command once, however often it is sent, and to its end even if its sender has gone.
    pub async fn submit(self: &Arc<Self>, visit: &Visit, envelope: Envelope) -> Result<EncodedReceipt> {
        let (grant, client) = (Arc::clone(self), visit.client.clone());
        // The command that revokes the grant still gets its answer.
        let revokes = matches!(envelope.command, Command::DisableControl(_));
        let is_read = envelope.command.access().is_read;
        let mut outcome =
            self.receipts.once(envelope, |envelope| async move { grant.carry_out(client, envelope).await })?;
        tokio::select! {
            biased;
            outcome = outcome.wait_for(Option::is_some) => outcome.or_fail("finish the command")?.clone().unwrap_or_else(|| Err(revoked())),
            () = self.revoked.cancelled(), if !revokes => Err(if is_read { revoked() } else { revoked_midway() }),
        }
    }

    async fn carry_out(&self, client: String, envelope: Envelope) -> Result<EncodedReceipt> {
        let Envelope { command_id, workspace_id, expected_sequence, command, .. } = envelope;
        if self.revoked.is_cancelled() {
            return Err(revoked());
        }
        let caller = Caller::Outside(workspace_id);
        // A command that is refused anyway stakes no claim.
        let expected = expected_sequence.filter(|_| authorise(caller, &command).is_ok());
        let _claim = expected.map(|expected| self.claim(expected, !command.access().is_read)).transpose()?;
        let origin = Origin { client: Some(client), command_id: Some(command_id.clone()), ..caller.into() };
        let waits_for_person = matches!(command, Command::PickElement(_) | Command::EditText(_));
        let is_turn = matches!(command, Command::RunTurn(_));
        let reaches_out = matches!(command, Command::InvokeOperation(_) | Command::CallExtension(_));
        let job = match &command {
            Command::StartCouncil(StartCouncil { id, .. }) | Command::StartBuild(StartBuild { id }) => Some(id.clone()),
            _ => None,
        };
        let mut running = std::pin::pin!(self.controller.dispatch(origin, command));
        // A change is finished and logged whatever happens. Only what would go on acting for the client is ended.
        let result = match self.revoked.run_until_cancelled(&mut running).await {
            Some(result) => result?,
            None if reaches_out => return Err(revoked_midway()),
            None => {
                let ending = async {
                    match self.controller.apps.get(workspace_id) {
                        Ok(app) if is_turn => app.chat.stop(None).await,
                        Ok(app) if let Some(id) = job => {
                            drop(self.controller.use_board(&app, &CancelCard { id }.into()).await)
                        }
                        _ if waits_for_person => drop(self.controller.pointing.cancel()),
                        _ => {}
                    }
                };
                tokio::join!(running, ending).0?
            }
        };
        let encoded = serde_json::value::to_raw_value(&result).or_fail("encode the result")?;
        // Freeing a long list takes as long as encoding it, and the answer need not wait for that.
        if encoded.get().len() > LONG_RESULT_BYTES {
            tokio::task::spawn_blocking(move || drop(result));
        }
        Ok(EncodedReceipt { version: CONTROL_VERSION, command_id, sequence: self.sequence(), result: encoded.into() })
    }

    /// Of several changes that expect one sequence, only the first goes ahead.
    fn claim(&self, expected: u64, changes: bool) -> Result<Option<Claim<'_>>> {
        let mut claimed = self.claimed.lock();
        let current = self.sequence();
        if expected != current || (changes && *claimed == Some(expected)) {
            let now = if expected == current { "is being changed".into() } else { format!("is at {current}") };
            return Err(Problem::conflict(
                format!("expectedSequence: it is {expected}, and the workspace {now}."),
                "Inspect the workspace, and send the command again with a new commandId.",
            ));
        }
        Ok(changes.then(|| Claim(self, *claimed.insert(expected))))
    }
}

struct Claim<'a>(&'a Grant, u64);

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.0.claimed.lock().take_if(|claimed| *claimed == self.1);
    }
}

pub fn revoked() -> Problem {
    Problem::unauthorized("Local control was turned off.", "Ask the user to enable it in Flect's Diagnostics.")
}

fn revoked_midway() -> Problem {
    Problem {
        message: "Local control was turned off while the command ran, so its change may have been made.".into(),
        ..revoked()
    }
}
