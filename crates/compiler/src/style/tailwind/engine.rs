//! The thread on which Tailwind runs, in a sandbox.

use std::{cell::RefCell, rc::Rc, sync::mpsc, time::Duration};

use flect_protocol::WorkspacePath;
use flect_sandbox::Sandbox;
use serde::Serialize;
use serde_json::json;

use super::{Input, Reads, kept::Keeper};
use crate::{
    files::{Files, Mode},
    loader::{self, Content, Wanted},
    resolve::{self, Way},
    script,
    source::package_of,
    unit::{Format, packaged_script},
};

const TIME: Duration = Duration::from_secs(60);
/// While nothing waits for Tailwind, the page that is loading gets the cores for this long.
const HEAD_START: Duration = Duration::from_secs(2);
const QUIET_BEFORE_KEEPING: Duration = Duration::from_millis(250);

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Job {
    Compile(Input),
    /// With the words that are new to the sheet.
    Build {
        path: WorkspacePath,
        classes: Vec<String>,
    },
}

pub(super) type Answer = (Result<String, String>, Reads);

struct Call {
    job: Job,
    files: Files,
    answer: mpsc::Sender<Answer>,
}

pub(super) struct Engine {
    calls: mpsc::Sender<Call>,
    /// Dropping it ends the head start.
    hold: Option<mpsc::Sender<()>>,
}

impl Engine {
    pub fn start() -> Self {
        let ((calls, received), (hold, held)) = (mpsc::channel(), mpsc::channel());
        // If the thread cannot start, `received` is dropped, and `wait` reports that.
        let _ = std::thread::Builder::new().name("tailwind".into()).stack_size(script::STACK_BYTES).spawn(move || {
            let _ = held.recv_timeout(HEAD_START);
            serve(&received);
        });
        Self { calls, hold: Some(hold) }
    }

    pub fn hurry(&mut self) {
        self.hold = None;
    }

    pub fn call(&self, files: &Files, job: Job) -> mpsc::Receiver<Answer> {
        let (answer, receiver) = mpsc::channel();
        let _ = self.calls.send(Call { job, files: files.clone(), answer });
        receiver
    }

    pub fn wait(&mut self, answer: mpsc::Receiver<Answer>) -> Answer {
        self.hurry();
        answer.recv().unwrap_or_else(|_| (Err("its thread has stopped".into()), Vec::new()))
    }
}

/// What the call that is running can read, and what it has.
type Reach = Rc<RefCell<(Option<Files>, Reads)>>;

fn serve(calls: &mpsc::Receiver<Call>) {
    let (reach, mut keeper) = (Reach::default(), Keeper::default());
    let sandbox = load(&reach).map_err(|error| error.to_string());
    loop {
        let next = calls.recv_timeout(QUIET_BEFORE_KEEPING).or_else(|_| {
            keeper.save();
            calls.recv()
        });
        let Ok(Call { job, files, answer }) = next else { return };
        reach.borrow_mut().0 = Some(files.clone());
        let function = if matches!(job, Job::Compile(_)) { "compile" } else { "build" };
        let call = |sandbox: &Sandbox| sandbox.call(function, &json!(job).to_string()).map_err(|it| it.to_string());
        let outcome = (sandbox.as_ref().map_err(Clone::clone).and_then(call), reach.take().1);
        let _ = answer.send(outcome.clone());
        keeper.note(&files, job, outcome);
    }
}

fn load(reach: &Reach) -> Result<Sandbox, flect_sandbox::Failure> {
    let (resolving, reading) = (Rc::clone(reach), Rc::clone(reach));
    let resolve = move |from: &str, specifier: &str| {
        let (files, reads) = &mut *resolving.borrow_mut();
        let (files, from) =
            (files.as_ref().ok_or("no call is running")?, WorkspacePath::new(from).map_err(|it| it.message)?);
        let source = resolve::import_now(files, &from, specifier, Way::Require).map_err(|fault| fault.message)?;
        // A plugin's version matters as much as the config that names it.
        reads.extend(
            source
                .path()
                .filter(|_| source.is_packaged() && package_of(&from).is_none())
                .map(|path| (path.clone(), [0; 20])),
        );
        Ok(source.path().map(ToString::to_string).unwrap_or_default())
    };
    let read = move |path: &str, wanted| {
        let (files, reads) = &mut *reading.borrow_mut();
        let files = files.as_ref().ok_or("no call is running")?;
        let (path, file) =
            files.known(path).or_else(|| files.in_package(path)).ok_or_else(|| format!("Cannot find {path}."))?;
        if package_of(&path).is_none() {
            reads.push((path.clone(), file.id));
        } else if wanted == Wanted::Module && !path.ends_with(".json") {
            let unit = packaged_script(files, &path, &file, Mode::CANVAS).ok();
            if let Some(unit) = unit.filter(|unit| unit.format != Format::Barrel) {
                return Ok(Content::Module(unit));
            }
        }
        loader::content(&path, &file, wanted)
    };
    let sandbox = loader::start(TIME, resolve, read)?;
    sandbox.run(include_str!("engine.js")).map(|()| sandbox)
}
