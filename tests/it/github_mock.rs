//! A local server that follows the documented rules of GitHub's API: search with its limits, GraphQL,
//! paging by cursor, ETags, a moved repository, both rate limits, and a connection that is cut.

use std::collections::{HashMap, VecDeque};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};

use reqwest::Url;
use serde_json::{Value, json};

pub const NAME: &str = "example/terraform-provider-acme";
pub const WEB: &str = "https://github.com/example/terraform-provider-acme";

#[derive(Default)]
pub struct Repository {
    pub issues: Vec<Value>,
    pub releases: Vec<Value>,
    pub changelog: Option<String>,
    pub comments: HashMap<u64, Vec<Value>>,
    /// The merged pull request that closes each issue.
    pub closers: HashMap<u64, Value>,
    /// The original that each issue was marked a duplicate of.
    pub originals: HashMap<u64, u64>,
    /// What happens to the next requests, in place of an answer.
    pub mishaps: VecDeque<Option<Mishap>>,
    /// How many more requests are served before the hourly limit.
    pub quota: Option<usize>,
    pub has_no_graphql: bool,
    /// What it is called now, if not [`NAME`].
    pub new_name: Option<String>,
    /// Where it has moved to, if not to this server.
    pub new_host: Option<String>,
    pub served: Vec<Served>,
}

pub struct Served {
    pub status: u16,
    /// Decoded.
    pub target: String,
    pub has_token: bool,
}

pub enum Mishap {
    PrimaryLimit,
    SecondaryLimit,
    CutConnection,
    Refusal,
    IncompleteSearch,
    Silence,
}

#[derive(Clone)]
pub struct GitHub {
    pub base: String,
    repository: Arc<Mutex<Repository>>,
}

struct Request {
    url: Url,
    headers: HashMap<String, String>,
    body: Vec<u8>,
}

/// The status, header lines and body. Status 0 cuts the connection, and 1 never answers.
type Reply = (u16, String, String);

const PAGE: usize = 2;

pub fn issue(number: u64, body: impl Into<Value>) -> Value {
    let time = jiff::Timestamp::from_second(1_700_000_000 + 3600 * number.cast_signed()).unwrap();
    json!({
        "number": number, "title": format!("Report {number}"), "body": body.into(), "html_url": format!("{WEB}/issues/{number}"),
        "state": "closed", "user": null, "labels": ["bug", {"name": "triage"}], "created_at": time, "updated_at": time,
    })
}

pub fn comment(association: &str, body: &str) -> Value {
    json!({"body": body, "author_association": association, "user": null, "html_url": format!("{WEB}/issues/1#c{}", body.len())})
}

pub fn release(tag: &str, body: impl Into<Value>) -> Value {
    json!({"tag_name": tag, "name": null, "body": body.into(), "draft": false, "prerelease": false})
}

pub fn pull(number: u64, body: &str) -> Value {
    json!({"number": number, "body": body, "html_url": format!("{WEB}/pull/{number}"), "pull_request": {"merged_at": "2026-01-09T00:00:00Z"}})
}

impl GitHub {
    pub fn serving(repository: Repository) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let github = Self {
            base: format!("http://{}", listener.local_addr().unwrap()),
            repository: Arc::new(repository.into()),
        };
        let server = github.clone();
        std::thread::spawn(move || {
            let kept_waiting: Vec<TcpStream> =
                listener.incoming().flatten().filter_map(|stream| server.serve(stream)).collect();
            drop(kept_waiting);
        });
        github
    }

    pub fn state(&self) -> MutexGuard<'_, Repository> {
        self.repository.lock().unwrap()
    }

    /// What was served since this was last called.
    pub fn take_served(&self) -> Vec<Served> {
        std::mem::take(&mut self.state().served)
    }

    /// Returns the connection, if it is to be left without an answer.
    fn serve(&self, mut stream: TcpStream) -> Option<TcpStream> {
        let request = Request::read(&stream, &self.base)?;
        assert!(
            request.headers.contains_key("user-agent")
                && request.headers["x-github-api-version"] == "2022-11-28"
        );
        let (status, headers, body) = self.state().answer(&self.base, &request);
        let target = format!("{} {}", request.url.path(), request.parameter("q").unwrap_or_default());
        self.state().served.push(Served { status, target, has_token: request.has_token() });
        if status == 1 {
            return Some(stream);
        }
        let length = if status == 0 { 1000 } else { body.len() };
        _ = write!(
            stream,
            "HTTP/1.1 {} X\r\nconnection: close\r\ncontent-length: {length}\r\n{headers}\r\n{body}",
            status.max(200)
        );
        None
    }
}

impl Request {
    fn read(stream: &TcpStream, base: &str) -> Option<Self> {
        let mut reader = BufReader::new(stream);
        let head: Vec<String> =
            reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let headers: HashMap<String, String> = head
            .iter()
            .filter_map(|line| line.split_once(": "))
            .map(|(name, value)| (name.into(), value.into()))
            .collect();
        let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
        reader.read_exact(&mut body).ok()?;
        Some(Self {
            url: Url::parse(&format!("{base}{}", head.first()?.split(' ').nth(1)?)).ok()?,
            headers,
            body,
        })
    }

    fn parameter(&self, name: &str) -> Option<String> {
        self.url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into())
    }

    fn has_token(&self) -> bool {
        self.headers.contains_key("authorization")
    }

    /// The page of `items` that it asks for, and the header that links to the next.
    fn page<'a>(&self, items: &'a [Value], size: usize) -> (&'a [Value], String) {
        let start = self.parameter("after").map_or(0, |after| after.parse().unwrap());
        let (first_page, end) =
            (self.url.as_str().split("&after=").next().unwrap(), items.len().min(start + size));
        let link = (end < items.len()).then(|| format!("link: <{first_page}&after={end}>; rel=\"next\"\r\n"));
        (&items[start.min(end)..end], link.unwrap_or_default())
    }

    fn tagged(&self, headers: &str, body: String) -> Reply {
        let etag = format!(
            "W/\"{}\"",
            body.bytes().fold(0_u64, |sum, byte| sum.wrapping_mul(31).wrapping_add(byte.into()))
        );
        if self.headers.get("if-none-match") == Some(&etag) {
            return (304, String::new(), String::new());
        }
        (200, format!("etag: {etag}\r\n{headers}"), body)
    }
}

fn refusal(status: u16, headers: &str, message: &str) -> Reply {
    (status, headers.into(), json!({"message": message}).to_string())
}

fn success(body: &Value) -> Reply {
    (200, String::new(), body.to_string())
}

impl Repository {
    fn answer(&mut self, base: &str, request: &Request) -> Reply {
        let exhausted = |reset: i64| {
            refusal(
                403,
                &format!("x-ratelimit-remaining: 0\r\nx-ratelimit-reset: {reset}\r\n"),
                "API rate limit exceeded",
            )
        };
        match self.mishaps.pop_front().flatten() {
            Some(Mishap::PrimaryLimit) => return exhausted(1),
            Some(Mishap::SecondaryLimit) => {
                return refusal(429, "retry-after: 1\r\n", "secondary rate limit");
            }
            Some(Mishap::CutConnection) => return (0, String::new(), "[{".into()),
            Some(Mishap::Refusal) => {
                return refusal(403, "x-ratelimit-remaining: 9\r\n", "Resource not accessible");
            }
            Some(Mishap::IncompleteSearch) => {
                return success(&json!({"total_count": 0, "incomplete_results": true, "items": []}));
            }
            Some(Mishap::Silence) => return (1, String::new(), String::new()),
            None if self.quota == Some(0) => return exhausted(jiff::Timestamp::now().as_second() + 3000),
            None => self.quota = self.quota.map(|quota| quota - 1),
        }
        let path = request.url.path();
        if let Some(rest) = request.url.as_str().strip_prefix(&format!("{base}/repos/{NAME}")) {
            return (
                301,
                format!("location: {}/repositories/1{rest}\r\n", self.new_host.as_deref().unwrap_or(base)),
                String::new(),
            );
        }
        match (path, path.strip_prefix("/repositories/1")) {
            ("/search/issues", _) => self.search(request),
            ("/graphql", _) if request.has_token() && !self.has_no_graphql => self.graphql(request),
            (_, Some(rest)) => self.resource(rest, request).unwrap_or_else(|| refusal(404, "", "Not Found")),
            _ => refusal(404, "", "Not Found"),
        }
    }

    fn name(&self) -> &str {
        self.new_name.as_deref().unwrap_or(NAME)
    }

    fn comments_on(&self, issue: &Value) -> &[Value] {
        self.comments.get(&issue["number"].as_u64().unwrap()).map_or(&[], Vec::as_slice)
    }

    fn with_count(&self, issue: &Value) -> Value {
        crate::support::with(issue.clone(), json!({"comments": self.comments_on(issue).len()}))
    }

    fn resource(&self, path: &str, request: &Request) -> Option<Reply> {
        let list = |items: &[Value]| {
            let (page, link) = request.page(items, PAGE);
            request.tagged(&link, json!(page).to_string())
        };
        let issue = |number: &str| {
            self.issues.iter().find(|issue| Some(&issue["number"]) == number.parse::<Value>().ok().as_ref())
        };
        Some(match path.split('/').collect::<Vec<_>>()[1..] {
            [] => success(&json!({"full_name": self.name()})),
            ["releases"] => list(&self.releases),
            ["contents", "CHANGELOG.md"] => request.tagged("", self.changelog.clone()?),
            ["issues", number] => success(&self.with_count(issue(number)?)),
            ["issues", number, "comments"] => list(self.comments_on(issue(number)?)),
            ["issues", number, "timeline"] => {
                let closer = self.closers.get(&number.parse().ok()?);
                list(&[
                    json!({"event": "labeled"}),
                    json!({"event": "cross-referenced", "source": {"issue": closer}}),
                ])
            }
            _ => return None,
        })
    }

    fn search(&self, request: &Request) -> Reply {
        let query = request.parameter("q").unwrap();
        let qualifier = |name: &str| query.split(' ').find_map(|word| word.strip_prefix(name));
        let phrases: Vec<String> = query.split('"').skip(1).step_by(2).map(str::to_lowercase).collect();
        let operators = query.matches(" OR ").count();
        if qualifier("repo:") != Some(self.name())
            || qualifier("is:") != Some("issue")
            || operators > 5
            || phrases.concat().len() > 256
        {
            return refusal(422, "", "Validation Failed");
        }
        let is_found = |issue: &&Value| {
            let time = |field: &str| issue[field].as_str().unwrap();
            let is_in_time = qualifier("updated:>=").is_none_or(|since| time("updated_at") >= since)
                && qualifier("created:")
                    .and_then(|it| it.split_once(".."))
                    .is_none_or(|(from, to)| (from..=to).contains(&time("created_at")));
            let posts = [*issue].into_iter().chain(self.comments_on(issue));
            let text = || posts.filter_map(|post| post["body"].as_str()).collect::<String>().to_lowercase();
            is_in_time && {
                let text = text();
                let mut holds = phrases.iter().map(|phrase| text.contains(phrase));
                if operators > 0 { holds.any(|it| it) } else { holds.all(|it| it) }
            }
        };
        let found: Vec<&Value> = self.issues.iter().filter(is_found).collect();
        let reachable: Vec<Value> = found.iter().take(1000).map(|issue| self.with_count(issue)).collect();
        let (items, link) = request.page(&reachable, request.parameter("per_page").unwrap().parse().unwrap());
        (
            200,
            link,
            json!({"total_count": found.len(), "incomplete_results": false, "items": items}).to_string(),
        )
    }

    fn graphql(&self, request: &Request) -> Reply {
        let body: Value = serde_json::from_slice(&request.body).unwrap();
        let numbers = body["query"].as_str().unwrap().split("issue(number: ").skip(1);
        let numbers = numbers.map(|rest| rest.split(')').next().unwrap().parse::<u64>().unwrap());
        let node = |number: u64| {
            let issue = self.issues.iter().find(|issue| issue["number"] == number)?;
            let comment = |it: &Value| json!({"body": it["body"], "url": it["html_url"], "authorAssociation": it["author_association"], "author": it["user"]});
            let comments: Vec<Value> = self.comments_on(issue).iter().map(comment).collect();
            let closer = self
                .closers
                .get(&number)
                .map(|pull| json!({"number": pull["number"], "url": pull["html_url"], "merged": true}));
            let original = self
                .originals
                .get(&number)
                .map(|it| json!({"canonical": {"number": it, "url": format!("{WEB}/issues/{it}")}}));
            Some(json!({
                "number": number, "title": issue["title"], "body": issue["body"], "url": issue["html_url"], "createdAt": issue["created_at"],
                "state": issue["state"].as_str().map(str::to_uppercase), "stateReason": issue["state_reason"], "labels": {"nodes": [{"name": "bug"}]},
                "comments": {"totalCount": comments.len(), "nodes": comments}, "closedByPullRequestsReferences": {"nodes": []},
                "timelineItems": {"nodes": [original, {"closer": closer}]},
            }))
        };
        let nodes: HashMap<String, _> = numbers.map(|number| (format!("i{number}"), node(number))).collect();
        success(&json!({"data": {"repository": nodes}}))
    }
}
