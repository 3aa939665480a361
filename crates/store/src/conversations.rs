//! Conversations: the messages that the person sees and the transcript that the model sees.

use flect_protocol::{
    ConversationId, Message, MessageBody, MessageId, MessagePage, Result, WorkspaceId, limits::CONVERSATION_PAGE,
};
use rusqlite::OptionalExtension;
use serde::{Serialize, de::DeserializeOwned};

use crate::database::{Database, from_json, to_json};

#[derive(Clone)]
pub struct Conversations(pub Database);

impl Conversations {
    /// The workspace's newest conversation, which is started if there is none.
    pub fn current(&self, workspace: WorkspaceId) -> Result<Conversation> {
        let newest: Option<i64> = self.0.read(|connection| {
            connection
                .query_row("SELECT max(id) FROM conversations WHERE workspace = ?1", [workspace.0], |row| row.get(0))
        })?;
        match newest {
            Some(id) => Ok(Conversation { id: ConversationId(id), database: self.0.clone() }),
            None => self.start(workspace),
        }
    }

    pub fn start(&self, workspace: WorkspaceId) -> Result<Conversation> {
        let id = self.0.write(|transaction| {
            transaction.execute("INSERT INTO conversations (workspace) VALUES (?1)", [workspace.0])?;
            Ok(ConversationId(transaction.last_insert_rowid()))
        })?;
        Ok(Conversation { id, database: self.0.clone() })
    }
}

#[derive(Clone)]
pub struct Conversation {
    pub id: ConversationId,
    database: Database,
}

impl Conversation {
    pub fn add_message(&self, body: MessageBody) -> Result<Message> {
        let id = self.database.write(|transaction| {
            transaction
                .execute("INSERT INTO messages (conversation, body) VALUES (?1, ?2)", (self.id.0, to_json(&body)?))?;
            Ok(MessageId(transaction.last_insert_rowid()))
        })?;
        Ok(Message { id, body })
    }

    pub fn update_message(&self, message: &Message) -> Result<()> {
        self.database.write(|transaction| {
            transaction
                .execute("UPDATE messages SET body = ?2 WHERE id = ?1", (message.id.0, to_json(&message.body)?))?;
            Ok(())
        })
    }

    pub fn page(&self, before: Option<MessageId>) -> Result<MessagePage> {
        let mut messages: Vec<Message> = self.database.read(|connection| {
            connection
                .prepare_cached(
                    "SELECT id, body FROM messages WHERE conversation = ?1 AND id < ?2 ORDER BY id DESC LIMIT ?3",
                )?
                .query_map((self.id.0, before.map_or(i64::MAX, |id| id.0), CONVERSATION_PAGE as i64 + 1), |row| {
                    Ok(Message { id: MessageId(row.get(0)?), body: from_json(row.get(1)?)? })
                })?
                .collect()
        })?;
        let more = messages.len() > CONVERSATION_PAGE;
        messages.truncate(CONVERSATION_PAGE);
        messages.reverse();
        Ok(MessagePage { conversation: self.id, messages, more })
    }

    pub fn add_item(&self, item: &impl Serialize) -> Result<()> {
        self.database.write(|transaction| {
            transaction
                .execute("INSERT INTO transcript (conversation, item) VALUES (?1, ?2)", (self.id.0, to_json(item)?))?;
            Ok(())
        })
    }

    pub fn items<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        self.database.read(|connection| {
            connection
                .prepare_cached("SELECT item FROM transcript WHERE conversation = ?1 ORDER BY id")?
                .query_map([self.id.0], |row| from_json(row.get(0)?))?
                .collect()
        })
    }

    pub fn notes<T: DeserializeOwned + Default>(&self) -> Result<T> {
        self.database.read(|connection| {
            let query = "SELECT notes FROM conversations WHERE id = ?1 AND notes IS NOT NULL";
            Ok(connection.query_row(query, [self.id.0], |row| from_json(row.get(0)?)).optional()?.unwrap_or_default())
        })
    }

    pub fn save_notes(&self, notes: &impl Serialize) -> Result<()> {
        self.database.write(|transaction| {
            transaction.execute("UPDATE conversations SET notes = ?2 WHERE id = ?1", (self.id.0, to_json(notes)?))?;
            Ok(())
        })
    }
}
