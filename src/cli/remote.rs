//! The flags that send a question to a team's server.

use anyhow::Result;
use clap::Args;

use super::Data;
use crate::service::{Advisor, Remote};

#[derive(Args)]
#[command(next_help_heading = "Server")]
pub struct Server {
    /// Ask this Terrata server instead of the local data; only scrubbed errors and versions are sent
    #[arg(long, env = "TERRATA_SERVER", value_name = "URL")]
    server: Option<String>,
    /// The token for that server
    #[arg(long, env = "TERRATA_TOKEN", hide_env_values = true)]
    token: Option<String>,
}

impl Server {
    /// One that asks the server, if there is one, and else the local data.
    pub fn advisor(self, data: &Data) -> Result<Advisor> {
        // CI systems set an unset secret to the empty string, so that counts as none.
        let [server, token] = [self.server, self.token].map(|setting| setting.filter(|it| !it.is_empty()));
        Ok(match server {
            Some(server) => Advisor::asking(Remote::new(&server, token)?),
            None => Advisor::local(&data.settings())?,
        })
    }
}
