//! The operations as MCP tools.

use std::convert::Infallible;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::Request;
use axum::http::header::CONTENT_TYPE;
use axum::http::request::Parts;
use axum::response::Response;
use axum::routing::{MethodRouter, any};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, JsonObject,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::Value;

use super::calls::{AbandonOnDrop, Calls};
use super::guards::{Authenticated, token_needed};
use super::trim;
use crate::error::{Code, Result};
use crate::model::text::{printable, printable_json};
use crate::ops::{Declaration, Effect, OPERATIONS, too_large};
use crate::os::Deadline;
use crate::os::files::MAX_INPUT;

/// Accepting a risk is a person's decision.
const WITHHELD: [&str; 2] = ["allow", "force"];

const INSTRUCTIONS: &str = "komrad reports on this machine's git worktrees and the coding agents in them. Start with \
    list_worktrees, and use get_worktree for one directory's size and risks. Give absolute paths. A field that is left \
    out was not measured: never read it as zero, clean or landed.";

#[derive(Clone, Copy)]
pub enum Writes {
    Never,
    Allowed,
    WithToken,
}

#[derive(Clone)]
pub struct Tools {
    calls: Calls,
    writes: Writes,
}

/// Without sessions, so that a client which never says goodbye leaves nothing behind.
pub fn over_http(calls: &Calls) -> MethodRouter<(), Infallible> {
    let (calls, tools) = (calls.clone(), Tools::new(calls, Writes::WithToken));
    // `guards` has checked Host and Origin, against the address that is really listened on.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .disable_allowed_hosts();
    let service = StreamableHttpService::new(
        move || Ok(tools.clone()),
        Arc::new(NeverSessionManager::default()),
        config,
    );
    any(async move |mut request: Request| {
        // rmcp runs the tool on a task of its own, which would outlive a client that hangs up.
        let hang_up = AbandonOnDrop(calls.deadline());
        request.extensions_mut().insert(hang_up.0.clone());
        printable_reply(service.handle(request).await.map(Body::new)).await
    })
}

async fn printable_reply(reply: Response) -> Response {
    if reply.headers().get(CONTENT_TYPE).is_none_or(|kind| kind != "application/json") {
        return reply;
    }
    let (head, body) = reply.into_parts();
    // rmcp has made the whole body in memory, so reading it cannot fail.
    let json = axum::body::to_bytes(body, usize::MAX).await.unwrap_or_default();
    Response::from_parts(head, printable_json(&json).into_owned().into())
}

/// Clients show the text of a result as it is, so the JSON in it is made printable too.
fn success(answer: Value) -> CallToolResult {
    let text = String::from_utf8_lossy(&printable_json(answer.to_string().as_bytes())).into_owned();
    let mut result = CallToolResult::success(vec![ContentBlock::text(text)]);
    result.structured_content = Some(answer);
    result
}

fn from_http<T: Clone + Send + Sync + 'static>(context: &RequestContext<RoleServer>) -> Option<T> {
    context.extensions.get::<Parts>()?.extensions.get::<T>().cloned()
}

fn offered() -> impl Iterator<Item = &'static Declaration> {
    OPERATIONS.iter().filter(|operation| operation.effect != Effect::Destroys)
}

fn tool(operation: &Declaration) -> Tool {
    let (mut input, mut output) = ((operation.request_schema)(), (operation.response_schema)());
    let description = input
        .remove("description")
        .and_then(|text| Some(text.as_str()?.replace('\n', " ").replace("  ", " ")));
    let fetches = input["properties"].get("fetch").is_some();
    if let Some(fields) = input["properties"].as_object_mut() {
        fields.retain(|name, _| !WITHHELD.contains(&name.as_str()));
    }
    input.insert("additionalProperties".into(), false.into());
    output["properties"][trim::KEY] = trim::schema();
    let hints = ToolAnnotations::new()
        .read_only(operation.effect == Effect::Reads)
        .destructive(operation.effect == Effect::Removes)
        .idempotent(operation.effect != Effect::Creates)
        .open_world(fetches);
    Tool::new(operation.tool_name(), description.unwrap_or_default(), input)
        .with_raw_output_schema(output.into())
        .with_annotations(hints)
}

impl Tools {
    pub fn new(calls: &Calls, writes: Writes) -> Tools {
        Tools { calls: calls.clone(), writes }
    }

    fn permit(&self, operation: &Declaration, context: &RequestContext<RoleServer>) -> Result<()> {
        match self.writes {
            _ if operation.effect == Effect::Reads => Ok(()),
            Writes::Allowed => Ok(()),
            Writes::WithToken => from_http::<Authenticated>(context).map(drop).ok_or_else(token_needed),
            Writes::Never => Err(Code::PermissionDenied
                .with("this tool changes things; start `komrad mcp` with --allow-writes")),
        }
    }

    async fn call(
        &self,
        operation: &Declaration,
        arguments: JsonObject,
        context: &RequestContext<RoleServer>,
    ) -> Result<Value> {
        self.permit(operation, context)?;
        if let Some(field) = WITHHELD.iter().find(|field| arguments.contains_key(**field)) {
            return Err(Code::InvalidArgument
                .with(format!("there is no `{field}` over MCP; a person can give it on the command line")));
        }
        let arguments = Value::Object(arguments);
        if arguments.to_string().len() > MAX_INPUT {
            return Err(too_large());
        }
        let deadline = from_http::<Deadline>(context).unwrap_or_else(|| self.calls.deadline());
        let call = operation.understand(arguments)?;
        tokio::select! {
            answer = self.calls.run(call, operation.effect, deadline, |response| trim::fit(response.to_json())) => answer,
            () = context.ct.cancelled() => Err(Code::DeadlineExceeded.with("the call was cancelled")),
        }
    }
}

impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("komrad", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(
            offered().filter(|operation| self.permit(operation, &context).is_ok()).map(tool).collect(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(operation) = offered().find(|operation| operation.tool_name() == request.name) else {
            return Err(ErrorData::invalid_params(format!("there is no tool called {}", request.name), None));
        };
        let result = match self.call(operation, request.arguments.unwrap_or_default(), &context).await {
            Ok(answer) => success(answer),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(printable(error))]),
        };
        Ok(result.into())
    }
}
