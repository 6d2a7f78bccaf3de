//! `terrata token`.

use anyhow::Result;
use clap::Subcommand;

use super::{emit, note};
use crate::service::Archive;
use crate::store::{Role, TokenName};

#[derive(Subcommand)]
pub enum Command {
    /// Make a token and print it; it can't be shown again
    Create {
        /// The person or pipeline that it is for, which history shows as the author
        name: TokenName,
        /// reader, editor or admin
        #[arg(long)]
        role: Role,
    },
    /// List the tokens' names, roles and dates
    List,
    /// End a token and its sessions at once
    Revoke { name: TokenName },
}

pub async fn run(command: Command, archive: &Archive) -> Result<()> {
    match command {
        Command::Create { name, role } => emit(&(archive.create_token(&name, role).await? + "\n"))?,
        Command::List => {
            archive.tokens().await?.iter().try_for_each(|token| {
                emit(&format!("{}\t{}\t{}\n", token.name, token.role, token.created_at))
            })?
        }
        Command::Revoke { name } => {
            archive.revoke_token(&name).await?;
            note(format_args!("revoked {name}"));
        }
    }
    Ok(())
}
