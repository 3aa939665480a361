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

    /// Adds to the transcript of one audience or, with `None`, of all. Returns the item's row.
    pub fn add_item(&self, audience: Option<&str>, item: &impl Serialize) -> Result<i64> {
        self.database.write(|transaction| {
            let insert = "INSERT INTO transcript (conversation, audience, item) VALUES (?1, ?2, ?3)";
            transaction.execute(insert, (self.id.0, audience, to_json(item)?))?;
            Ok(transaction.last_insert_rowid())
        })
    }

    pub fn move_items(&self, rows: &[i64], audience: &str) -> Result<()> {
        self.database.write(|transaction| {
            let mut update = transaction.prepare("UPDATE transcript SET audience = ?2 WHERE id = ?1")?;
            rows.iter().try_for_each(|row| update.execute((row, audience)).map(drop))
        })
    }

    /// An audience's transcript, from the last item that `stands_for_the_rest`.
    pub fn items<T: DeserializeOwned>(
        &self,
        audience: &str,
        stands_for_the_rest: impl Fn(&T) -> bool,
    ) -> Result<Vec<T>> {
        self.database.read(|connection| {
            let select =
                "SELECT item FROM transcript WHERE conversation = ?1 AND coalesce(audience, ?2) = ?2 ORDER BY id DESC";
            let mut items = Vec::new();
            for item in
                connection.prepare_cached(select)?.query_map((self.id.0, audience), |row| from_json(row.get(0)?))?
            {
                if stands_for_the_rest(items.push_mut(item?)) {
                    break;
                }
            }
            items.reverse();
            Ok(items)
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
