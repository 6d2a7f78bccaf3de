//! Tokens and browser sessions. Only their SHA-256 is stored: they are random, so nothing slower is needed.

use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::patience::InTime;
use super::{Result, Store, StoreError, hex, now, parsed, random_secret, time};

/// Each role can do all that the ones before it can.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Reader,
    Editor,
    Admin,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TokenName(String);

#[derive(Debug, Clone)]
pub struct Token {
    pub name: String,
    pub role: Role,
    pub created_at: Timestamp,
}

#[derive(Debug, thiserror::Error)]
pub enum InvalidAccess {
    #[error("a role is reader, editor or admin")]
    Role,
    #[error("a token's name is 1 to 64 letters, digits, spaces and the marks - _ . @")]
    Name,
}

impl Role {
    pub const ALL: [Self; 3] = [Self::Reader, Self::Editor, Self::Admin];

    fn id(self) -> &'static str {
        match self {
            Self::Reader => "reader",
            Self::Editor => "editor",
            Self::Admin => "admin",
        }
    }
}

impl FromStr for Role {
    type Err = InvalidAccess;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        Self::ALL.into_iter().find(|role| role.id() == text).ok_or(InvalidAccess::Role)
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.id())
    }
}

impl FromStr for TokenName {
    type Err = InvalidAccess;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let name = text.trim();
        let is_valid = (1..=64).contains(&name.len())
            && name.chars().all(|c| c.is_alphanumeric() || " -_.@".contains(c));
        is_valid.then(|| Self(name.into())).ok_or(InvalidAccess::Name)
    }
}

impl fmt::Display for TokenName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

type Row = (String, String, i64);

fn token((name, role, created_at): Row) -> Result<Token> {
    Ok(Token { name, role: parsed(&role)?, created_at: time(created_at) })
}

fn hash(secret: &str) -> String {
    hex(&Sha256::digest(secret.trim()))
}

pub const SESSION_SECONDS: i64 = 14 * 24 * 3600;

impl Store {
    /// Returns the secret, which can't be had again.
    pub async fn create_token(&self, name: &TokenName, role: Role) -> Result<String> {
        let secret = format!("trt_{}", random_secret());
        let insert = sqlx::query(
            "INSERT INTO tokens (name, role, hash, created_at) VALUES ($1, $2, $3, $4) ON CONFLICT (name) DO NOTHING",
        );
        let done = insert
            .bind(&name.0)
            .bind(role.id())
            .bind(hash(&secret))
            .bind(now())
            .execute(&self.writers)
            .in_time_for_a_write()
            .await?;
        if done.rows_affected() == 0 { Err(StoreError::TokenExists(name.clone())) } else { Ok(secret) }
    }

    pub async fn tokens(&self) -> Result<Vec<Token>> {
        let rows = sqlx::query_as("SELECT name, role, created_at FROM tokens ORDER BY created_at, name")
            .fetch_all(&self.pool)
            .in_time()
            .await?;
        rows.into_iter().map(token).collect()
    }

    /// Its sessions end with it.
    pub async fn revoke_token(&self, name: &TokenName) -> Result<()> {
        let done = sqlx::query("DELETE FROM tokens WHERE name = $1")
            .bind(&name.0)
            .execute(&self.writers)
            .in_time_for_a_write()
            .await?;
        if done.rows_affected() == 0 { Err(StoreError::NoToken(name.clone())) } else { Ok(()) }
    }

    pub async fn token_by_secret(&self, secret: &str) -> Result<Option<Token>> {
        let query =
            sqlx::query_as("SELECT name, role, created_at FROM tokens WHERE hash = $1").bind(hash(secret));
        query.fetch_optional(&self.pool).in_time().await?.map(token).transpose()
    }

    pub async fn token_by_session(&self, session: &str) -> Result<Option<Token>> {
        let query = sqlx::query_as(
            "SELECT name, role, created_at FROM sessions JOIN tokens ON tokens.hash = token_hash WHERE sessions.hash = $1 AND expires_at > $2",
        );
        query
            .bind(hash(session))
            .bind(now())
            .fetch_optional(&self.pool)
            .in_time()
            .await?
            .map(token)
            .transpose()
    }

    /// Returns a new session's secret, if `token` is valid.
    pub async fn sign_in(&self, token: &str) -> Result<Option<String>> {
        if self.token_by_secret(token).await?.is_none() {
            return Ok(None);
        }
        sqlx::query("DELETE FROM sessions WHERE expires_at <= $1")
            .bind(now())
            .execute(&self.writers)
            .in_time_for_a_write()
            .await?;
        let session = random_secret();
        let insert = sqlx::query("INSERT INTO sessions (hash, token_hash, expires_at) VALUES ($1, $2, $3)");
        insert
            .bind(hash(&session))
            .bind(hash(token))
            .bind(now() + SESSION_SECONDS)
            .execute(&self.writers)
            .in_time_for_a_write()
            .await?;
        Ok(Some(session))
    }

    pub async fn sign_out(&self, session: &str) -> Result<()> {
        sqlx::query("DELETE FROM sessions WHERE hash = $1")
            .bind(hash(session))
            .execute(&self.writers)
            .in_time_for_a_write()
            .await?;
        Ok(())
    }
}
