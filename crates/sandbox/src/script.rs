//! Runs JavaScript in QuickJS, with no files, network, clock-driven work or other authority.

use std::{
    cell::Cell,
    rc::Rc,
    time::{Duration, Instant},
};

use rquickjs::{CatchResultExt, CaughtError, Context, Ctx, Exception, Function, Runtime, promise::MaybePromise};

/// The thread that uses a sandbox needs a stack comfortably larger than this.
pub const STACK_BYTES: usize = 4 << 20;

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub memory_bytes: usize,
    /// For each script or call.
    pub time: Duration,
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("it ran for more than {} ms", .0.as_millis())]
    TimedOut(Duration),
    #[error("{0}")]
    Threw(String),
}

pub struct Sandbox {
    context: Context,
    limits: Limits,
    deadline: Rc<Cell<Instant>>,
}

impl Sandbox {
    pub fn new(limits: Limits) -> Result<Self, Failure> {
        let failed = |error: rquickjs::Error| Failure::Threw(error.to_string());
        let runtime = Runtime::new().map_err(failed)?;
        runtime.set_memory_limit(limits.memory_bytes);
        runtime.set_max_stack_size(STACK_BYTES);
        let deadline = Rc::new(Cell::new(Instant::now()));
        let watched = Rc::clone(&deadline);
        runtime.set_interrupt_handler(Some(Box::new(move || Instant::now() > watched.get())));
        Ok(Self { context: Context::full(&runtime).map_err(failed)?, limits, deadline })
    }

    /// Gives scripts a global function of two strings. The time that it takes is not held against them.
    pub fn provide(
        &self,
        name: &str,
        answer: impl Fn(&str, &str) -> Result<String, String> + 'static,
    ) -> Result<(), Failure> {
        let deadline = Rc::clone(&self.deadline);
        let function = move |context: Ctx, first: String, second: String| {
            let (began, outcome) = (Instant::now(), answer(&first, &second));
            deadline.set(deadline.get() + began.elapsed());
            outcome.map_err(|message| Exception::throw_message(&context, &message))
        };
        self.within_limits(|context| context.globals().set(name, Function::new(context.clone(), function)?))
    }

    pub fn run(&self, script: &str) -> Result<(), Failure> {
        self.within_limits(|context| context.eval::<(), _>(script))
    }

    /// Calls a global function with a JSON argument. It returns a string, or a promise of one.
    pub fn call(&self, function: &str, json: &str) -> Result<String, Failure> {
        self.within_limits(|context| {
            let function: Function = context.globals().get(function)?;
            function.call::<_, MaybePromise>((context.json_parse(json)?,))?.finish()
        })
    }

    fn within_limits<T>(&self, work: impl FnOnce(&Ctx) -> rquickjs::Result<T>) -> Result<T, Failure> {
        self.deadline.set(Instant::now() + self.limits.time);
        self.context.with(|context| {
            work(&context).catch(&context).map_err(|error| match error {
                _ if Instant::now() > self.deadline.get() => Failure::TimedOut(self.limits.time),
                CaughtError::Exception(exception) => Failure::Threw(exception.message().unwrap_or_default()),
                other => Failure::Threw(other.to_string()),
            })
        })
    }
}
