//! Notices a page that loops. The page says when the app's code is about to run, and must answer a ping soon after.

use std::time::Duration;

use flect_protocol::Frame;
use tokio::time::Instant;

const BEFORE_PING: Duration = Duration::from_secs(1);
const TIME_TO_ANSWER: Duration = Duration::from_secs(4);

#[derive(Default)]
pub(super) struct Pulse {
    deadline: Option<Instant>,
    pinged: bool,
    cause: Option<Frame>,
}

pub(super) enum Check {
    Ping,
    Dead(Option<Frame>),
}

impl Pulse {
    pub fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    pub fn busy(&mut self, cause: Option<Frame>) {
        self.deadline.get_or_insert_with(|| Instant::now() + BEFORE_PING);
        self.cause = cause.or(self.cause.take());
    }

    /// For time in which the page could not have answered.
    pub fn give_time(&mut self) {
        self.deadline = self.deadline.map(|_| Instant::now() + TIME_TO_ANSWER);
    }

    /// Call when the deadline has passed.
    pub fn check(&mut self) -> Check {
        if std::mem::replace(&mut self.pinged, true) {
            return Check::Dead(std::mem::take(self).cause);
        }
        self.give_time();
        Check::Ping
    }
}
