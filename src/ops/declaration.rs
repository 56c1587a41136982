//! What an operation declares, and the same with its types erased, for the doors to loop over.

use std::io::{self, Write};

use clap::{ArgMatches, Args, Command};
use heck::{ToLowerCamelCase, ToSnakeCase, ToUpperCamelCase};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::context::Context;
use crate::error::{Code, Error, Result};
use crate::model::text::printable_json;
use crate::os::{Deadline, files};

/// Implemented by a request type. Its doc comment is the operation's description everywhere, and
/// its fields' comments are the help for the flags and the descriptions in the schema.
pub trait Operation: Args + DeserializeOwned + JsonSchema + Send + 'static {
    const VERB: &str;
    const SERVICE: Service;
    const EFFECT: Effect;
    /// Flags for the example in `--help`.
    const EXAMPLE: &str;
    /// Whether a change is refused where there is no database on the disk to record it in.
    const NEEDS_RECORDS: bool = true;
    type Response: Serialize + JsonSchema + Send + 'static;

    fn run(self, context: &Context) -> Result<Self::Response>;

    /// Whether this request for a change only asks what would happen.
    fn is_dry_run(&self) -> bool {
        false
    }

    /// Runs it, with what a change needs if it is one.
    fn call(self, context: &Context) -> Result<Self::Response> {
        if Self::EFFECT == Effect::Reads {
            return self.run(context);
        }
        if Self::NEEDS_RECORDS {
            context.store.require_durable()?;
        }
        let context = context.for_a_change_unless(self.is_dry_run());
        self.run(&context)
    }
}

/// Each item of a list in a request is at least a look at the disk.
const LONGEST_LIST: usize = 10_000;

#[derive(Clone, Copy)]
pub enum Service {
    Worktree,
    Agent,
    Session,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    Reads,
    /// Adds something, so that doing it twice adds two.
    Creates,
    /// Puts something into a state, and takes nothing away.
    Sets,
    /// Stops or takes something away, in a way that can be undone.
    Removes,
    /// Cannot be undone, and so is not offered to models.
    Destroys,
}

pub trait Response: Send {
    fn write_json(&self, output: &mut dyn Write, compact: bool) -> io::Result<()>;
    fn to_json(&self) -> Value;
}

impl<T: Serialize + Send> Response for T {
    fn write_json(&self, output: &mut dyn Write, compact: bool) -> io::Result<()> {
        let mut output = io::BufWriter::with_capacity(1 << 16, PrintableWriter(output));
        if compact {
            serde_json::to_writer(&mut output, self)
        } else {
            serde_json::to_writer_pretty(&mut output, self)
        }?;
        output.write_all(b"\n")?;
        output.flush()
    }

    fn to_json(&self) -> Value {
        serde_json::json!(self)
    }
}

/// serde_json writes whole characters, and a `BufWriter` never splits a write.
struct PrintableWriter<W>(W);

impl<W: Write> Write for PrintableWriter<W> {
    fn write(&mut self, json: &[u8]) -> io::Result<usize> {
        self.0.write_all(&printable_json(json)).map(|()| json.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// A request that has been understood and not yet run.
pub struct ParsedRequest(Box<RunRequest>);

type RunRequest = dyn FnOnce(&Context) -> Result<Box<dyn Response>> + Send;

impl ParsedRequest {
    fn new<O: Operation>(request: O) -> ParsedRequest {
        ParsedRequest(Box::new(|context| Ok(Box::new(request.call(context)?))))
    }

    pub fn run(self, deadline: Deadline) -> Result<Box<dyn Response>> {
        self.run_in(&Context::open(deadline)?)
    }

    pub fn run_in(self, context: &Context) -> Result<Box<dyn Response>> {
        self.0(context)
    }
}

pub struct Declaration {
    pub verb: &'static str,
    pub effect: Effect,
    pub example: &'static str,
    pub add_flags: fn(Command) -> Command,
    pub request_schema: fn() -> Map<String, Value>,
    pub response_schema: fn() -> Map<String, Value>,
    service: Service,
    from_flags: fn(&ArgMatches) -> Result<ParsedRequest, clap::Error>,
    from_fields: fn(Value) -> Result<ParsedRequest>,
}

impl Declaration {
    pub const fn of<O: Operation>() -> Declaration {
        Declaration {
            verb: O::VERB,
            effect: O::EFFECT,
            example: O::EXAMPLE,
            add_flags: O::augment_args,
            from_flags: |matches| O::from_arg_matches(matches).map(ParsedRequest::new),
            request_schema: || schema_of::<O>(SchemaSettings::default().for_deserialize()),
            response_schema: || schema_of::<O::Response>(SchemaSettings::default().for_serialize()),
            service: O::SERVICE,
            from_fields: |fields| {
                let request = serde_path_to_error::deserialize::<_, O>(fields);
                request
                    .map(ParsedRequest::new)
                    .map_err(|error| Code::InvalidArgument.with(format!("in the request: {error}")))
            },
        }
    }

    /// `get_worktree`
    pub fn tool_name(&self) -> String {
        self.verb.to_snake_case()
    }

    /// `/worktree.v1.WorktreeService/GetWorktree`
    pub fn route(&self) -> String {
        let service = match self.service {
            Service::Worktree => "worktree.v1.WorktreeService",
            Service::Agent => "agent.v1.AgentService",
            Service::Session => "session.v1.SessionService",
        };
        format!("/{service}/{}", self.verb.to_upper_camel_case())
    }

    /// The inner error is one of usage.
    pub fn understand_flags(&self, flags: &ArgMatches) -> Result<Result<ParsedRequest, clap::Error>> {
        for name in flags.ids().map(clap::Id::as_str) {
            check_length(name, flags.get_raw(name).map_or(0, Iterator::count))?;
        }
        Ok((self.from_flags)(flags))
    }

    /// Keys may be camelCase or snake_case, and null is the same as leaving one out. An unknown key
    /// is refused: a misspelt `dryRun` must not remove anything.
    pub fn understand(&self, request: Value) -> Result<ParsedRequest> {
        let invalid = |message: String| Err(Code::InvalidArgument.with(message));
        let Value::Object(given) = request else {
            return invalid("the request must be a JSON object".into());
        };
        let schema = (self.request_schema)();
        let known: Vec<&str> =
            schema["properties"].as_object().into_iter().flat_map(Map::keys).map(String::as_str).collect();
        let mut fields = Map::new();
        for (key, value) in given {
            let name = if key.contains('_') { key.to_lower_camel_case() } else { key.clone() };
            if !known.contains(&name.as_str()) {
                let takes = if known.is_empty() { "none".into() } else { known.join(", ") };
                return invalid(format!(
                    "the request has an unknown field `{key}`; {} takes {takes}",
                    self.verb
                ));
            }
            check_length(&key, value.as_array().map_or(0, Vec::len))?;
            if !value.is_null() && fields.insert(name, value).is_some() {
                return invalid(format!("the request gives `{key}` twice"));
            }
        }
        (self.from_fields)(Value::Object(fields))
    }
}

fn check_length(list: &str, items: usize) -> Result<()> {
    if items > LONGEST_LIST {
        let message = format!("`{list}` has {items} items; give at most {LONGEST_LIST} in one call");
        return Err(Code::ResourceExhausted.with(message));
    }
    Ok(())
}

pub fn too_large() -> Error {
    Code::ResourceExhausted.with("the request is larger than 1 MiB")
}

/// A request as it arrives on standard input or in a body.
pub fn parse_json(bytes: &[u8]) -> Result<Value> {
    if bytes.len() > files::MAX_INPUT {
        return Err(too_large());
    }
    serde_json::from_str(&files::decode(bytes, "the request".as_ref())?).map_err(|error| {
        let invalid = || Code::InvalidArgument.with(format!("the request is not valid JSON: {error}"));
        too_deep(&error).unwrap_or_else(invalid)
    })
}

/// For a message that a library will parse, which would not name the limit.
pub fn check_depth(json: &[u8]) -> Result<()> {
    serde_json::from_slice::<Value>(json).err().as_ref().and_then(too_deep).map_or(Ok(()), Err)
}

fn too_deep(error: &serde_json::Error) -> Option<Error> {
    let limit = "the request's JSON must be less than 128 levels deep";
    error.to_string().starts_with("recursion limit").then(|| Code::InvalidArgument.with(limit))
}

/// Self-contained, since not every MCP client follows a `$ref`.
fn schema_of<T: JsonSchema>(settings: SchemaSettings) -> Map<String, Value> {
    let settings =
        settings.with(|settings| (settings.inline_subschemas, settings.meta_schema) = (true, None));
    let mut schema = std::mem::take(settings.into_generator().into_root_schema_for::<T>().ensure_object());
    schema.entry("properties").or_insert_with(|| Map::new().into());
    schema
}
