//! `terrata search` and `terrata show`.

use std::io;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, ValueEnum};

use super::remote::Server;
use super::{Data, emit, emit_json, exit_code, note, text_style};
use crate::bundle::Bundle;
use crate::index::Query;
use crate::record::{BugId, Entry};
use crate::render;
use crate::service::Consulted;
use crate::terraform::{Provider, Version};

#[derive(Args)]
pub struct SearchArguments {
    /// Words, a resource type, an attribute, an error, or an issue's number or link
    #[arg(required_unless_present = "provider")]
    words: Vec<String>,
    /// Only this provider's bugs
    #[arg(long, value_name = "NAMESPACE/TYPE")]
    provider: Option<Provider>,
    /// How many to list; at most 100
    #[arg(long, default_value_t = Query::USUAL_PAGE, value_name = "N")]
    limit: usize,
    /// How many to skip
    #[arg(long, default_value_t, value_name = "N")]
    offset: usize,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    server: Server,
}

#[derive(Args)]
pub struct ShowArguments {
    /// As `match` and `search` print it, such as stackit-602
    id: BugId,
    /// Also say whether this version is affected
    #[arg(long, value_name = "VERSION")]
    provider_version: Option<Version>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    server: Server,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

pub fn search(arguments: SearchArguments, data: &Data) -> Result<ExitCode> {
    let query = Query {
        text: arguments.words.join(" "),
        provider: arguments.provider,
        limit: arguments.limit.min(Query::LARGEST_PAGE),
        offset: arguments.offset,
        ..Query::default()
    };
    let result = heed(arguments.server.consultant(data).search(&query)?);
    let bugs = result.bugs.iter().map(|hit| &hit.bug);
    match arguments.format {
        Format::Text => {
            emit(&render::search_result(bugs, query.offset, result.total, text_style(io::stdout())))?
        }
        Format::Json => emit_json(&result)?,
    }
    Ok(exit_code(result.total > 0))
}

pub fn show(
    ShowArguments { id, provider_version, format, server }: ShowArguments,
    data: &Data,
) -> Result<ExitCode> {
    let Some(bug) = heed(server.consultant(data).bug(&id)?) else {
        note(format_args!("There is no bug {id}. `terrata search` finds bugs by their words."));
        return Ok(exit_code(false));
    };
    if bug.id != id {
        note(format_args!("{id} was merged into {}.", bug.id));
    }
    match format {
        Format::Text => {
            let entry = Entry::new(bug.clone(), &Bundle::directory());
            emit(&render::bug(&bug, &entry, provider_version.as_ref(), text_style(io::stdout())))?;
        }
        Format::Json => emit_json(&bug)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn heed<T>(Consulted { found, caveat }: Consulted<T>) -> T {
    caveat.iter().for_each(|caveat| note(format_args!("warning: {caveat}")));
    found
}
