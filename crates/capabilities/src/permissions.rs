//! The person's decisions, and the questions that wait for one.

use std::time::Duration;

use flect_protocol::{
    Asker, DecisionId, Effect, ErrorCode, Permission, PermissionRequest, PermissionState as State, Problem, Result,
    Scope, ScopeKind, Span, WorkspaceId,
};
use flect_store::{Database, from_json, now_ms, to_json};
use parking_lot::Mutex;
use tokio::{sync::watch, task::block_in_place};
use tokio_util::sync::CancellationToken;

const TIME_TO_ANSWER: Duration = Duration::from_secs(300);
/// Both for one app.
const MAX_QUESTIONS: usize = 20;
const MAX_PAST_RECORDS: usize = 100;

pub(crate) struct Ask {
    pub workspace: WorkspaceId,
    pub scope: Scope,
    pub title: String,
    pub asker: Asker,
    pub detail: Option<String>,
    /// A picture or a script cannot hold its page up. It fails now, and loads once the page starts again.
    pub waits: bool,
}

/// Leave to make one call. It is withdrawn if the grant ends first.
#[derive(Clone)]
pub(crate) struct Lease(CancellationToken, Scope);

pub struct Permissions {
    database: Database,
    records: Mutex<Records>,
    changes: watch::Sender<()>,
}

struct Records {
    all: Vec<Record>,
    last_id: i64,
}

struct Record {
    workspace: WorkspaceId,
    shown: Permission,
    detail: Option<String>,
    /// Whether it is about one call, and says nothing of the next.
    is_single: bool,
    has_missed_loads: bool,
    answer: watch::Sender<Option<Result<Lease>>>,
    ended: CancellationToken,
}

impl Record {
    fn new(workspace: WorkspaceId, shown: Permission) -> Self {
        let (answer, ended) = Default::default();
        Self { workspace, shown, detail: None, is_single: false, has_missed_loads: false, answer, ended }
    }

    fn is_about(&self, workspace: WorkspaceId, scope: &Scope) -> bool {
        self.workspace == workspace && self.shown.scope == *scope && !self.is_single
    }

    fn stands(&self) -> bool {
        !self.is_single && matches!(self.shown.state, State::Granted | State::Denied | State::Revoked)
    }

    fn spans(&self) -> Vec<Span> {
        match &self.shown.scope {
            _ if self.is_single => vec![Span::Once],
            // One page takes many requests.
            Scope { kind: ScopeKind::Origin, effect: Effect::Read, .. } => vec![Span::UntilQuit, Span::Always],
            _ => vec![Span::Once, Span::UntilQuit, Span::Always],
        }
    }

    fn outcome(&self) -> Result<Lease> {
        match self.shown.state {
            State::Granted => Ok(Lease(self.ended.clone(), self.shown.scope.clone())),
            state => Err(refusal(&self.shown.scope, state)),
        }
    }

    fn end(&mut self, state: State) {
        (self.shown.state, self.shown.at_ms, self.detail) = (state, now_ms(), None);
        self.ended.cancel();
        self.answer.send_if_modified(|answer| {
            answer.is_none() && answer.replace(Err(refusal(&self.shown.scope, state))).is_none()
        });
    }
}

impl Permissions {
    pub(crate) fn load(database: Database) -> Result<Self> {
        let all: Vec<_> = database.read(|connection| {
            let record = |row: &rusqlite::Row| Ok(Record::new(WorkspaceId(row.get(0)?), from_json(row.get(1)?)?));
            connection.prepare("SELECT workspace, body FROM permissions ORDER BY id")?.query_map([], record)?.collect()
        })?;
        let last_id = all.last().map_or(0, |record: &Record| record.shown.id.0);
        Ok(Self { database, records: Mutex::new(Records { all, last_id }), changes: watch::Sender::default() })
    }

    pub fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    pub fn list(&self, workspace: WorkspaceId) -> Vec<Permission> {
        self.records.lock().all.iter().filter(|it| it.workspace == workspace).map(|it| it.shown.clone()).collect()
    }

    pub fn requests(&self, workspace: WorkspaceId) -> Vec<PermissionRequest> {
        let records = self.records.lock();
        let open = records.all.iter().filter(|it| it.workspace == workspace && it.shown.state == State::Requested);
        open.map(|it| PermissionRequest { permission: it.shown.clone(), spans: it.spans(), detail: it.detail.clone() })
            .collect()
    }

    pub(crate) async fn require(&self, ask: Ask) -> Result<Lease> {
        let (id, mut answer) = match self.standing_or_question(&ask) {
            Ok(question) if ask.waits => question,
            Ok(_) => return Err(refusal(&ask.scope, State::Requested)),
            Err(standing) => return standing,
        };
        // A write is about what its caller would send, so the question goes when the caller does.
        let _open = (ask.scope.effect == Effect::Write).then(|| Open(self, id));
        let answered = async { answer.wait_for(Option::is_some).await.ok().and_then(|answer| answer.clone()) };
        let answer = tokio::time::timeout(TIME_TO_ANSWER, answered).await.ok().flatten();
        answer.unwrap_or_else(|| Err(refusal(&ask.scope, State::Requested)))
    }

    /// The error is the outcome, where there is nothing to ask.
    #[expect(clippy::type_complexity)]
    fn standing_or_question(
        &self,
        ask: &Ask,
    ) -> Result<(DecisionId, watch::Receiver<Option<Result<Lease>>>), Result<Lease>> {
        let Records { all, last_id } = &mut *self.records.lock();
        // A model may be acting on text that someone planted, so no earlier answer covers its writes.
        let is_single = ask.scope.effect == Effect::Write && ask.asker != Asker::App;
        let is_same = |it: &Record| !is_single && it.is_about(ask.workspace, &ask.scope);
        if let Some(standing) = all.iter().find(|it| is_same(it) && it.stands()) {
            return Err(standing.outcome());
        }
        let is_open = |it: &Record| it.workspace == ask.workspace && it.shown.state == State::Requested;
        if let Some(shared) = all.iter_mut().find(|it| is_same(it) && is_open(it) && ask.scope.effect == Effect::Read) {
            shared.has_missed_loads |= !ask.waits;
            return Ok((shared.shown.id, shared.answer.subscribe()));
        }
        // Counted apart, so that a page of pictures cannot crowd out the agent.
        if all.iter().filter(|it| is_open(it) && it.shown.asker == ask.asker).count() >= MAX_QUESTIONS {
            return Err(Err(Problem::unauthorized(
                format!("{MAX_QUESTIONS} requests are already waiting for the user."),
                "Wait for their answers.",
            )));
        }
        let is_past = |it: &Record| it.workspace == ask.workspace && !it.stands() && !is_open(it);
        if let Some(oldest) =
            all.iter().position(is_past).filter(|_| all.iter().filter(|it| is_past(it)).count() >= MAX_PAST_RECORDS)
        {
            all.remove(oldest);
        }
        *last_id += 1;
        let Ask { scope, title, asker, detail, .. } = ask;
        let shown = Permission {
            id: DecisionId(*last_id),
            scope: scope.clone(),
            title: title.clone(),
            asker: *asker,
            state: State::Requested,
            span: None,
            at_ms: now_ms(),
        };
        let record = all.push_mut(Record {
            is_single,
            has_missed_loads: !ask.waits,
            detail: detail.clone(),
            ..Record::new(ask.workspace, shown)
        });
        self.changes.send_replace(());
        Ok((record.shown.id, record.answer.subscribe()))
    }

    /// Grants for `span`, or denies. Also says whether the page has to start again to get what it missed.
    pub fn decide(&self, workspace: WorkspaceId, id: DecisionId, span: Option<Span>) -> Result<(Permission, bool)> {
        self.change(workspace, |all| {
            let record = find(all, workspace, id)?;
            let was_open = record.shown.state == State::Requested;
            let is_possible = was_open || (!record.is_single && span != Some(Span::Once));
            if !is_possible || span.is_some_and(|span| !record.spans().contains(&span)) {
                return Err(Problem::conflict(
                    "That request can no longer be answered that way.",
                    "Try the action again.",
                ));
            }
            if span.is_none() || record.ended.is_cancelled() {
                std::mem::take(&mut record.ended).cancel();
            }
            record.shown = Permission {
                state: if span.is_some() { State::Granted } else { State::Denied },
                span,
                at_ms: now_ms(),
                ..record.shown.clone()
            };
            (record.detail, record.is_single) = (None, record.is_single || span == Some(Span::Once));
            let (shown, outcome, stands) = (record.shown.clone(), record.outcome(), record.stands());
            let must_reload = span.is_some() && (std::mem::take(&mut record.has_missed_loads) || !was_open);
            record.answer.send_replace(Some(outcome.clone()));
            if span == Some(Span::Once) {
                record.shown.state = State::Expired;
            }
            for other in all.extract_if(.., |it| stands && it.shown.id != id && it.is_about(workspace, &shown.scope)) {
                other.ended.cancel();
                other.answer.send_replace(Some(outcome.clone()));
            }
            Ok((shown, must_reload))
        })
    }

    pub fn revoke(&self, workspace: WorkspaceId, id: DecisionId) -> Result<Permission> {
        self.change(workspace, |all| {
            let record = find(all, workspace, id)?;
            if record.shown.state != State::Denied {
                record.end(State::Revoked);
            }
            Ok(record.shown.clone())
        })
    }

    /// Call before code that the person has not seen in use can run. Each of those scopes then asks again.
    pub fn expire(&self, workspace: WorkspaceId, effects: &[Effect]) -> Result<()> {
        let is_affected = |it: &Record| {
            it.workspace == workspace
                && effects.contains(&it.shown.scope.effect)
                && !it.is_single
                && matches!(it.shown.state, State::Granted | State::Requested)
        };
        if !self.records.lock().all.iter().any(is_affected) {
            return Ok(());
        }
        self.change(workspace, |all| {
            all.iter_mut().filter(|it| is_affected(it)).for_each(|it| it.end(State::Expired));
            Ok(())
        })
    }

    pub(crate) fn forget_connection(&self, name: &str) -> Result<()> {
        let is_its = |it: &Record| {
            it.shown.scope.kind != ScopeKind::Origin && it.shown.scope.name.split('.').next() == Some(name)
        };
        let workspaces: Vec<_> =
            self.records.lock().all.iter().filter(|it| is_its(it)).map(|it| it.workspace).collect();
        workspaces.into_iter().try_for_each(|workspace| {
            self.change(workspace, |all| {
                all.extract_if(.., |it| it.workspace == workspace && is_its(it))
                    .for_each(|mut it| it.end(State::Revoked));
                Ok(())
            })
        })
    }

    /// What outlasts this run is then stored.
    fn change<T>(&self, workspace: WorkspaceId, change: impl FnOnce(&mut Vec<Record>) -> Result<T>) -> Result<T> {
        let all = &mut self.records.lock().all;
        let outcome = change(all)?;
        self.changes.send_replace(());
        let lasts = |it: &&Record| match it.shown.state {
            State::Denied | State::Revoked => !it.is_single,
            State::Granted | State::Expired => it.shown.span == Some(Span::Always),
            State::Requested => false,
        };
        let store = |transaction: &rusqlite::Transaction| {
            transaction.execute("DELETE FROM permissions WHERE workspace = ?1", [workspace.0])?;
            let mut insert =
                transaction.prepare("INSERT INTO permissions SELECT ?1, id, ?3 FROM workspaces WHERE id = ?2")?;
            let mut lasting = all.iter().filter(|it| it.workspace == workspace).filter(lasts);
            lasting.try_for_each(|it| insert.execute((it.shown.id.0, workspace.0, to_json(&it.shown)?)).map(drop))
        };
        block_in_place(|| self.database.write(store)).map(|()| outcome)
    }
}

struct Open<'a>(&'a Permissions, DecisionId);

impl Drop for Open<'_> {
    fn drop(&mut self) {
        let all = &mut self.0.records.lock().all;
        if let Some(record) = all.iter_mut().find(|it| it.shown.id == self.1 && it.shown.state == State::Requested) {
            record.end(State::Expired);
            record.is_single = true;
            self.0.changes.send_replace(());
        }
    }
}

impl Lease {
    pub async fn revocation(self) -> Result<()> {
        self.cover(std::future::pending()).await
    }

    pub async fn cover<T>(&self, call: impl Future<Output = Result<T>>) -> Result<T> {
        let ended = || {
            Problem::unauthorized(
                format!("The permission to {} ended during the call.", describe(&self.1)),
                "Ask the user to allow it again.",
            )
        };
        self.0.run_until_cancelled(call).await.unwrap_or_else(|| Err(ended()))
    }
}

fn find(all: &mut [Record], workspace: WorkspaceId, id: DecisionId) -> Result<&mut Record> {
    let unknown = || Problem::not_found(format!("This app has no decision {id}."), "List its permissions.");
    all.iter_mut().find(|it| it.workspace == workspace && it.shown.id == id).ok_or_else(unknown)
}

pub(crate) fn describe(Scope { kind, name, effect }: &Scope) -> String {
    match (kind, effect) {
        (ScopeKind::Origin, Effect::Read) => format!("read from {name}"),
        (ScopeKind::Origin, Effect::Write) => format!("send to {name}"),
        _ => format!("call {name}"),
    }
}

fn refusal(scope: &Scope, state: State) -> Problem {
    let (why, help) = match state {
        State::Denied => ("The user has denied the permission", "Do without it. They can allow it in Settings."),
        State::Revoked => ("The user has revoked the permission", "Do without it. They can allow it in Settings."),
        State::Expired => ("The app changed before the user had given the permission", "Try again."),
        State::Requested | State::Granted => ("The user has not yet given the permission", "Flect is asking them."),
    };
    Problem::new(ErrorCode::Unauthorized, format!("{why} to {}.", describe(scope)), help)
}
