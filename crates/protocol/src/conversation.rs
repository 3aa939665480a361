//! The conversation as the person sees it. What the model sees is the agent's own business.

use crate::{
    Diagnostic, EntryId, Image, Problem, WorkspacePath,
    wire::{names, numbers, records, unions},
};

numbers! {
    ConversationId;
    /// Rises through a conversation.
    MessageId;
}

names! {
    pub enum ActivityStatus {
        Running,
        Done,
        Failed,
    }
}

unions! {
    pub enum MessageBody {
        /// Plain text, with the label of the element that was pointed at and small copies of the images.
        User {
            text: String,
            #[serde(default)]
            element: Option<String>,
            #[serde(default)]
            thumbnails: Vec<Image>,
            /// The outside client that sent it. Absent for the person.
            #[serde(default, skip_serializing_if = "Option::is_none")]
            #[ts(optional)]
            client: Option<String>,
        },
        /// Markdown.
        Reply { text: String },
        /// One use of a tool, in plain words. The rest is detail to open on request.
        Activity {
            label: String,
            status: ActivityStatus,
            files: Vec<WorkspacePath>,
            diagnostics: Vec<Diagnostic>,
        },
        /// The turn ended early. `ErrorCode::Cancelled` means that the person stopped it.
        Failure {
            problem: Problem,
            /// What the turn changed until then. Undoing this entry discards it.
            #[serde(default)]
            entry: Option<EntryId>,
        },
    }
}

records! {
    pub struct Message {
        pub id: MessageId,
        pub body: MessageBody,
    }

    pub struct MessagePage {
        pub conversation: ConversationId,
        /// Oldest first.
        pub messages: Vec<Message>,
        /// Whether there are earlier ones.
        pub more: bool,
    }

    pub struct Attachment {
        pub image: Image,
        /// A small copy, for the conversation.
        pub thumbnail: Image,
    }

    pub struct QueuedMessage {
        pub id: u32,
        pub text: String,
    }

    #[derive(Copy, Default)]
    pub struct TokenUse {
        pub calls: u64,
        /// All input, `cached` included.
        pub input: u64,
        pub cached: u64,
        pub output: u64,
    }

    #[derive(Default)]
    pub struct ConversationState {
        pub id: ConversationId,
        /// Whether it has no message yet.
        pub empty: bool,
        /// What the running turn is doing, in plain words. Absent between turns.
        pub working: Option<String>,
        pub queued: Vec<QueuedMessage>,
        pub last_turn: TokenUse,
        pub total: TokenUse,
    }

    pub struct Draft {
        pub text: String,
    }
}

impl std::ops::AddAssign for TokenUse {
    fn add_assign(&mut self, other: Self) {
        self.calls += other.calls;
        self.input += other.input;
        self.cached += other.cached;
        self.output += other.output;
    }
}
