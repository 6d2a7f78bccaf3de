//! The flags that send a question to a team's server.

use clap::Args;
use clap::builder::BoolishValueParser;

use super::Data;
use crate::service::{Address, Consultant, Fallback};

#[derive(Args)]
#[command(next_help_heading = "Server")]
pub struct Server {
    /// Ask this Terrata server instead of the local data; of a log, only scrubbed errors and versions are sent
    #[arg(long, env = "TERRATA_SERVER", value_name = "URL")]
    server: Option<String>,
    /// The token for that server
    #[arg(long, env = "TERRATA_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// Use the local data if that server is down, and say so. `run` always does
    #[arg(long, env = "TERRATA_FALLBACK", value_parser = BoolishValueParser::new())]
    fallback: bool,
}

impl Server {
    pub fn consultant(&self, data: &Data) -> Consultant {
        // CI systems put the empty string in place of a secret that is not set.
        let [server, token] =
            [&self.server, &self.token].map(|setting| setting.clone().filter(|it| !it.is_empty()));
        Consultant {
            settings: data.settings(),
            server: server.map(|url| Address { url, token }),
            fallback: if self.fallback { Fallback::InAnOutage } else { Fallback::Never },
        }
    }
}
