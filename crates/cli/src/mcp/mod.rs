//! `flect mcp`: four tools over stdio. It holds no connection, so it starts while Flect is closed.

mod outline;
mod schema;

use std::{
    io,
    pin::Pin,
    task::{Context, Poll},
    time::Duration,
};

use flect_protocol::{Attempt, Command, Inspect, Problem, ReadLog, Result, Screenshot, WorkspaceId, decode};
use parking_lot::Mutex;
use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
        PaginatedRequestParams, ServerCapabilities, ServerConfig,
    },
    service::RequestContext,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncRead, ReadBuf, Stdin};
use tokio_util::sync::CancellationToken;

use crate::{
    client::Client,
    descriptor::Live,
    discovery::GUIDE,
    execute::select,
    output::{Room, bound, has_failed, present},
};

const USUAL_WAIT_SECONDS: u32 = 30;
/// After stdin has closed, the calls that were already sent get this long to be answered.
const TIME_TO_FINISH: Duration = Duration::from_millis(500);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct InspectInput {
    fields: Option<Vec<String>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct CommandInput {
    command: Value,
    expected_sequence: Option<u64>,
    command_id: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct WaitInput {
    after: Option<u64>,
    timeout_seconds: Option<u32>,
}

pub(crate) async fn serve() -> Result<()> {
    let closed = CancellationToken::new();
    let input = Input { stdin: tokio::io::stdin(), closed: closed.clone() };
    let serving = async {
        match Server::default().serve((input, tokio::io::stdout())).await {
            Ok(running) => running.waiting().await.map(drop).or_fail("serve MCP"),
            Err(_) if closed.is_cancelled() => Ok(()),
            Err(error) => Err(Problem::invalid(
                format!("The MCP client did not start properly: {error}."),
                "Send initialize first.",
            )),
        }
    };
    tokio::select! {
        outcome = serving => outcome,
        () = async { closed.cancelled().await; tokio::time::sleep(TIME_TO_FINISH).await } => Ok(()),
    }
}

/// The app that the client last looked at or opened. If someone opens another, its commands fail until it inspects.
#[derive(Default)]
struct Server(Mutex<Option<WorkspaceId>>);

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("flect", env!("CARGO_PKG_VERSION")))
            .with_instructions(format!(
                "Builds and runs web apps in the user's Flect. {} {}",
                GUIDE.join(" "),
                outline::LEGEND
            ))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(schema::tools(&name_of(&context))))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let client = Client { name: name_of(&context), workspace: None };
        let input = Value::Object(request.arguments.unwrap_or_default());
        let call = async {
            Ok(match &*request.name {
                "flect_inspect" => self.inspect(&client, input).await,
                "flect_command" => self.command(client, input).await,
                "flect_wait" => wait(&client, input).await,
                "flect_logs" => logs(&client, input).await,
                other => return Err(ErrorData::invalid_params(format!("There is no tool {other}."), None)),
            })
        };
        let outcome = context
            .ct
            .run_until_cancelled(call)
            .await
            .ok_or_else(|| ErrorData::internal_error("Cancelled.", None))??;
        Ok(outcome.unwrap_or_else(|problem| answer(problem.to_report(), true)).into())
    }
}

impl Server {
    async fn inspect(&self, client: &Client, input: Value) -> Result<CallToolResult> {
        let InspectInput { fields } = decode("", input)?;
        let state = client.send(Inspect {}.into(), None, None).await?.result;
        *self.0.lock() = state["workspace"]["id"].as_i64().map(WorkspaceId);
        Ok(answer(select(state, &fields.unwrap_or_default())?, false))
    }

    async fn command(&self, mut client: Client, input: Value) -> Result<CallToolResult> {
        let CommandInput { command, expected_sequence, command_id } = decode("", input)?;
        let command = Command::decode(command)?;
        if command.access().is_gate() {
            return Err(Problem::unauthorized("That decision is a person's.", "Ask the user to make it in Flect."));
        }
        let (name, is_screenshot) = (command.access().name, matches!(command, Command::TakeScreenshot(_)));
        let open = || Live::read().map(|live| live.descriptor.workspace_id);
        let switches = matches!(
            command,
            Command::CreateWorkspace(_)
                | Command::OpenWorkspace(_)
                | Command::OpenFolder(_)
                | Command::DeleteWorkspace(_)
                | Command::PreviewShare(_)
                | Command::KeepShare(_)
                | Command::RemoveShare(_)
        );
        if !switches && !matches!(command, Command::ListWorkspaces(_)) {
            client.workspace = Some(*self.0.lock().get_or_insert(open()?));
        }
        let receipt = client.send(command, expected_sequence, command_id).await?;
        if switches {
            *self.0.lock() = open().ok();
        }
        if is_screenshot {
            // With structured content beside it, some clients would drop the image.
            let Screenshot { revision, image } = decode("", receipt.result)?;
            let caption = ContentBlock::text(json!({ "revision": revision }).to_string());
            return Ok(CallToolResult::success(vec![caption, ContentBlock::image(image.base64, image.media_type)]));
        }
        let failed = has_failed(name, &receipt.result);
        let mut result =
            present(name, if receipt.result.is_array() { json!({ "items": receipt.result }) } else { receipt.result });
        if name != "interface.schema" {
            result["sequence"] = receipt.sequence.into();
        }
        if name == "canvas.snapshot" {
            return Ok(CallToolResult::success(vec![ContentBlock::text(outline::text(result)?)]));
        }
        Ok(answer(result, failed))
    }
}

fn name_of(context: &RequestContext<RoleServer>) -> String {
    context.client_info().map_or("MCP client".into(), |client| client.name.clone())
}

async fn wait(client: &Client, input: Value) -> Result<CallToolResult> {
    let WaitInput { after, timeout_seconds } = decode("", input)?;
    let patience = Duration::from_secs(timeout_seconds.unwrap_or(USUAL_WAIT_SECONDS).into());
    let event = client.next_event(after, Some(patience)).await?;
    let state = client.send(Inspect {}.into(), None, None).await?.result;
    Ok(answer(json!({ "timedOut": event.is_none(), "event": event, "state": state }), false))
}

async fn logs(client: &Client, input: Value) -> Result<CallToolResult> {
    let page = client.send(decode::<ReadLog>("", input)?.into(), None, None).await?.result;
    Ok(answer(page, false))
}

fn answer(value: Value, failed: bool) -> CallToolResult {
    let value = bound(value, Room::Tool);
    let content = vec![ContentBlock::text(value.to_string())];
    let mut result = if failed { CallToolResult::error(content) } else { CallToolResult::success(content) };
    result.structured_content = Some(value);
    result
}

/// Stdin, which says when it has ended. The SDK would go on waiting for calls whose caller has gone.
struct Input {
    stdin: Stdin,
    closed: CancellationToken,
}

impl AsyncRead for Input {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let room = buffer.remaining();
        let read = Pin::new(&mut self.stdin).poll_read(context, buffer);
        if read.is_ready() && room > 0 && buffer.remaining() == room {
            self.closed.cancel();
        }
        read
    }
}
