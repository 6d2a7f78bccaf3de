//! Who is asking: a token, a session, a user vouched for by a proxy, or nobody.

use std::net::{IpAddr, SocketAddr};
use std::str::FromStr;

use axum::http::{HeaderMap, HeaderName, StatusCode};
use axum_extra::extract::CookieJar;
use axum_extra::headers::authorization::Bearer;
use axum_extra::headers::{Authorization, HeaderMapExt, Host};
use ipnet::IpNet;

use super::{App, Result, WebError};
use crate::store::{Role, Token};
use crate::terraform::head;

pub const SESSION_COOKIE: &str = "terrata_session";

/// Any of these means that a proxy is in front, which makes every client look local.
const FORWARDING_HEADERS: [&str; 6] =
    ["forwarded", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip", "via"];

pub struct AccessSettings {
    pub public: bool,
    pub listens_on_loopback: bool,
    pub trusted_proxies: Vec<IpNet>,
    pub user_header: HeaderName,
    pub groups_header: HeaderName,
    pub group_roles: Vec<GroupRole>,
}

/// `platform-team=editor`.
#[derive(Debug, Clone)]
pub struct GroupRole {
    group: String,
    role: Role,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Credential {
    Bearer,
    Session,
    Proxy,
}

#[derive(Debug, Clone, Default)]
pub struct Viewer {
    pub account: Option<Account>,
}

#[derive(Debug, Clone)]
pub struct Account {
    pub name: String,
    pub role: Role,
    pub credential: Credential,
}

pub struct Client {
    pub address: IpAddr,
    /// On this machine, and not through a proxy.
    pub is_local: bool,
    is_proxied: bool,
}

impl Viewer {
    pub fn name(&self) -> &str {
        self.account.as_ref().map_or("anonymous", |account| &account.name)
    }

    fn has(&self, role: Role) -> bool {
        self.account.as_ref().is_some_and(|account| account.role >= role)
    }

    pub fn can_edit(&self) -> bool {
        self.has(Role::Editor)
    }

    pub fn is_admin(&self) -> bool {
        self.has(Role::Admin)
    }

    pub fn has_session(&self) -> bool {
        self.account.as_ref().is_some_and(|account| account.credential == Credential::Session)
    }
}

impl AccessSettings {
    pub fn client(&self, peer: IpAddr, headers: &HeaderMap) -> Client {
        let peer = peer.to_canonical();
        let is_proxy =
            |address: &IpAddr| self.trusted_proxies.iter().any(|network| network.contains(address));
        // Each proxy appends its own peer, so only the entries from the right can be believed.
        let hops = headers
            .get_all("x-forwarded-for")
            .iter()
            .rev()
            .filter_map(|list| list.to_str().ok())
            .flat_map(|list| list.rsplit(','));
        let forwarded = hops
            .map_while(|hop| address_of(hop.trim()))
            .find(|hop| !is_proxy(hop))
            .filter(|_| is_proxy(&peer));
        // Checking the host keeps a rebound DNS name from reading a local server through a browser.
        let host = headers.typed_get::<Host>();
        let is_direct = !FORWARDING_HEADERS.iter().any(|name| headers.contains_key(*name));
        let is_local = peer.is_loopback()
            && is_direct
            && host.is_some_and(|host| crate::is_loopback_host(host.hostname()));
        Client { address: forwarded.unwrap_or(peer), is_local, is_proxied: is_proxy(&peer) }
    }

    pub fn lets_anyone_read(&self, client: &Client) -> bool {
        self.public || (self.listens_on_loopback && client.is_local)
    }

    /// A user whom the proxy has let in is at least a reader.
    fn proxy_account(&self, client: &Client, headers: &HeaderMap) -> Option<Account> {
        let name = headers.get(&self.user_header).filter(|name| client.is_proxied && !name.is_empty())?;
        let lists = headers.get_all(&self.groups_header).iter();
        let lists: Vec<_> = lists.map(|list| crate::text::decode(list.as_bytes())).collect();
        let groups: Vec<&str> = lists.iter().flat_map(|list| list.split(',')).map(str::trim).collect();
        let role = self
            .group_roles
            .iter()
            .filter(|mapping| groups.contains(&mapping.group.as_str()))
            .map(|mapping| mapping.role)
            .max();
        let name = head(&crate::text::decode(name.as_bytes()), 100).to_owned();
        Some(Account { name, role: role.unwrap_or(Role::Reader), credential: Credential::Proxy })
    }
}

impl App {
    pub(super) async fn identify(&self, client: &Client, headers: &HeaderMap) -> Result<Viewer> {
        let by = |credential| move |token: Token| Account { name: token.name, role: token.role, credential };
        let bearer = headers.typed_get::<Authorization<Bearer>>();
        let cookies = CookieJar::from_headers(headers);
        let vouched = self.access.proxy_account(client, headers);
        let account = match (bearer, cookies.get(SESSION_COOKIE)) {
            // A proxy may pass on its identity provider's token, which is not one of ours.
            (Some(bearer), _) => {
                let account = self
                    .service
                    .archive()
                    .token_by_secret(bearer.token())
                    .await?
                    .map(by(Credential::Bearer))
                    .or(vouched);
                Some(account.ok_or_else(|| {
                    WebError::new(
                        StatusCode::UNAUTHORIZED,
                        "the token is not valid; it may have been revoked",
                    )
                })?)
            }
            (None, Some(session)) => self
                .service
                .archive()
                .token_by_session(session.value())
                .await?
                .map(by(Credential::Session))
                .or(vouched),
            (None, None) => vouched,
        };
        Ok(Viewer { account })
    }
}

/// Some gateways add the port.
fn address_of(hop: &str) -> Option<IpAddr> {
    let bare = hop.trim_matches(['[', ']']).parse();
    bare.or_else(|_| hop.parse().map(|with_port: SocketAddr| with_port.ip())).ok().map(|it| it.to_canonical())
}

pub fn text<'a>(headers: &'a HeaderMap, name: &HeaderName) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

impl FromStr for GroupRole {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let (group, role) = text.rsplit_once('=').ok_or("write GROUP=ROLE, such as platform=editor")?;
        Ok(Self {
            group: group.trim().into(),
            role: role.trim().parse::<Role>().map_err(|error| error.to_string())?,
        })
    }
}
