//! An instance to test: its data, its commands and its servers.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use reqwest::{Method, RequestBuilder, Response};
use scraper::{Html, Selector};
use serde_json::{Value, json};
use sqlx::{AnyConnection, AssertSqlSafe, Connection, PgConnection};
use tempfile::TempDir;
use walkdir::WalkDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_terrata");

pub struct Instance {
    folder: TempDir,
    pub database_url: String,
    pub bundled: bool,
}

pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

pub struct Server {
    pub process: Child,
    pub base: String,
    log: PathBuf,
    client: reqwest::Client,
}

impl Instance {
    /// With no bundled data, on the engine under test.
    pub async fn empty() -> Self {
        let mut instance = Self::sqlite();
        if let Ok(url) = std::env::var("TERRATA_TEST_POSTGRES_URL") {
            let name = format!(
                "test_{}",
                instance.folder.path().file_name().unwrap().to_str().unwrap().replace('.', "").to_lowercase()
            );
            sqlx::raw_sql(AssertSqlSafe(format!("CREATE DATABASE {name}")))
                .execute(&mut PgConnection::connect(&url).await.unwrap())
                .await
                .unwrap();
            instance.database_url = format!("{}/{name}", url.rsplit_once('/').unwrap().0);
        }
        instance
    }

    pub fn sqlite() -> Self {
        Self { folder: TempDir::new().unwrap(), database_url: String::new(), bundled: false }
    }

    pub async fn bundled() -> Self {
        Self { bundled: true, ..Self::empty().await }
    }

    pub async fn with(bugs: &[Value]) -> Self {
        let instance = Self::empty().await;
        instance.import(bugs).expect(0);
        instance
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    /// `program`, run in the instance's folder with its settings and no others.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        let inherited = std::env::vars().map(|(name, _)| name);
        for name in inherited.filter(|name| {
            ["TERRATA_", "GITHUB_TOKEN", "GH_TOKEN", "GIT_"].iter().any(|start| name.starts_with(start))
        }) {
            command.env_remove(name);
        }
        command
            .current_dir(self.folder.path())
            .env("TERRATA_DATA_DIR", self.path("my data?"))
            .env("TERRATA_DATABASE_URL", &self.database_url);
        command
            .env("TERRATA_BUNDLED", self.bundled.to_string())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(BINARY);
        command.args(arguments.split_whitespace());
        command
    }

    pub fn run(&self, arguments: &str) -> Outcome {
        self.pipe(arguments, "")
    }

    pub fn pipe(&self, arguments: &str, input: impl AsRef<[u8]>) -> Outcome {
        Outcome::of(&mut self.command(arguments), input.as_ref())
    }

    pub fn import(&self, bugs: &[Value]) -> Outcome {
        self.pipe("import records -", lines(bugs))
    }

    pub fn export(&self) -> Vec<Value> {
        self.run("export").expect(0).rows()
    }

    pub fn token(&self, role: &str) -> String {
        self.run(&format!("token create {role} --role {role}")).expect(0).stdout.trim().into()
    }

    pub async fn connect(&self) -> AnyConnection {
        sqlx::any::install_default_drivers();
        let file = format!("sqlite://{}", self.path("my%20data%3F/terrata.db").display());
        AnyConnection::connect(if self.database_url.is_empty() { &file } else { &self.database_url })
            .await
            .unwrap()
    }

    /// Runs SQL on the instance's database, behind the product's back.
    pub async fn sql(&self, statements: &str) {
        let mut connection = self.connect().await;
        sqlx::raw_sql(AssertSqlSafe(statements)).execute(&mut connection).await.unwrap();
        connection.close().await.unwrap();
    }

    /// The result of a query for one column of text.
    pub async fn column(&self, query: &'static str) -> Vec<String> {
        let mut connection = self.connect().await;
        let cells = sqlx::query_scalar(query).fetch_all(&mut connection).await.unwrap();
        connection.close().await.unwrap();
        cells
    }

    /// Every file in the instance's folder, with its content.
    pub fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let files = WalkDir::new(self.folder.path()).into_iter().flatten();
        files.filter_map(|file| Some((file.path().to_owned(), std::fs::read(file.path()).ok()?))).collect()
    }

    /// All that is stored, as text: the backup, and the raw files of the data folder.
    pub fn stored(&self) -> String {
        self.run("backup dump").expect(0);
        let mut files = self.files();
        files.retain(|file, _| file.starts_with(self.path("my data?")) || *file == self.path("dump"));
        files.values().map(|content| String::from_utf8_lossy(content)).collect()
    }

    pub async fn serve(&self, flags: &str) -> Server {
        self.start(self.command(&format!("serve --listen 127.0.0.1:0 {flags}"))).await
    }

    pub async fn start(&self, mut command: Command) -> Server {
        let (file, log) = tempfile::NamedTempFile::new_in(self.folder.path()).unwrap().keep().unwrap();
        let mut server = Server::of(command.stderr(file).spawn().unwrap(), String::new());
        server.log = log;
        while server.base.is_empty() {
            assert!(server.process.try_wait().unwrap().is_none(), "{}", server.log());
            tokio::time::sleep(Duration::from_millis(20)).await;
            let log = server.log();
            let address = log.split_once("listening on ").and_then(|(_, rest)| rest.split_once([' ', '"']));
            server.base = address.map_or("", |(address, _)| address).into();
        }
        server
    }
}

impl Outcome {
    pub fn of(command: &mut Command, input: &[u8]) -> Self {
        let mut child = command.spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().unwrap()
        });
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Self { code: output.status.code().unwrap_or(-1), stdout, stderr }
    }

    #[track_caller]
    pub fn expect(self, code: i32) -> Self {
        assert_eq!(self.code, code, "stdout: {}\nstderr: {}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn fails_with(self, message: &str) {
        assert_eq!((self.code, self.stdout.as_str()), (2, ""), "{}", self.stderr);
        assert_holds(&self.stderr, message);
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    pub fn rows(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

impl Server {
    pub fn of(process: Child, base: String) -> Self {
        let client = reqwest::Client::builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .build()
            .unwrap();
        Self { process, base, log: PathBuf::new(), client }
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}{path}", self.base))
    }

    pub fn get(&self, path: &str) -> RequestBuilder {
        self.request(Method::GET, path)
    }

    pub fn post(&self, path: &str) -> RequestBuilder {
        self.request(Method::POST, path)
    }

    pub fn form(&self, path: &str, fields: &[(&str, &str)]) -> RequestBuilder {
        let body = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        self.post(path).header("content-type", "application/x-www-form-urlencoded").body(body)
    }

    pub fn put(&self, bug: &Value, token: &str) -> RequestBuilder {
        self.request(Method::PUT, &format!("/api/v1/bugs/{}", bug["id"].as_str().unwrap()))
            .bearer_auth(token)
            .json(bug)
    }

    /// The first diagnostic of the answer.
    pub async fn ask(&self, text: &str, version: Option<&str>) -> Value {
        self.post("/api/v1/match").json(&json!({"text": text, "provider_version": version})).value(200).await
            ["diagnostics"][0]
            .clone()
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

/// Sends a request and checks its status in one step.
pub trait Expect: Sized {
    async fn expect(self, status: u16) -> Response;

    async fn value(self, status: u16) -> Value {
        self.expect(status).await.json().await.unwrap()
    }

    async fn text(self, status: u16) -> String {
        self.expect(status).await.text().await.unwrap()
    }

    async fn problem(self, status: u16, cause: &str) {
        let response = self.expect(status).await;
        assert_eq!(response.headers()["content-type"], "application/problem+json");
        assert_holds(response.json::<Value>().await.unwrap()["detail"].as_str().unwrap(), cause);
    }
}

impl Expect for RequestBuilder {
    async fn expect(self, status: u16) -> Response {
        let response = self.send().await.unwrap();
        let (got, url) = (response.status(), response.url().clone());
        assert!(got == status, "{url}: {got} instead of {status}: {}", response.text().await.unwrap());
        response
    }
}

#[track_caller]
pub fn assert_holds(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

/// Waits for something that another process is about to do. The deadline only keeps a failure from hanging.
pub async fn eventually(mut holds: impl AsyncFnMut() -> bool) {
    for _ in 0..1200 {
        if holds().await {
            return;
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    panic!("it never happened");
}

/// The text of each element that `selector` finds.
pub fn select(html: &str, selector: &str) -> Vec<String> {
    let text = |element: scraper::ElementRef<'_>| {
        element.attr("value").map_or_else(|| element.text().collect(), str::to_owned)
    };
    Html::parse_document(html)
        .select(&Selector::parse(selector).unwrap())
        .map(|found| text(found).split_whitespace().collect::<Vec<_>>().join(" "))
        .collect()
}

/// What a browser would send for the form that `selector` finds, with `changes` typed into it.
pub fn fields_of(html: &str, selector: &str, changes: &[(&str, &str)]) -> Vec<(String, String)> {
    let controls =
        Selector::parse(&format!("{selector} input, {selector} textarea, {selector} select")).unwrap();
    let chosen = |select: scraper::ElementRef<'_>| {
        let options = || select.child_elements();
        options()
            .find(|option| option.attr("selected").is_some())
            .or(options().next())
            .unwrap()
            .text()
            .collect()
    };
    let field = |control: scraper::ElementRef<'_>| {
        let name = control.attr("name").unwrap();
        let value = match control.value().name() {
            _ if let Some((_, typed)) = changes.iter().find(|(changed, _)| *changed == name) => {
                typed.to_string()
            }
            "select" => chosen(control),
            "textarea" => control.text().collect(),
            _ => control.attr("value").unwrap_or_default().into(),
        };
        (name.to_owned(), value)
    };
    Html::parse_document(html).select(&controls).map(field).collect()
}

pub fn borrowed(fields: &[(String, String)]) -> Vec<(&str, &str)> {
    fields.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect()
}

/// One field of each object in a JSON array.
pub fn column<'a>(rows: &'a Value, field: &str) -> Vec<&'a str> {
    rows.as_array().unwrap().iter().map(|row| row[field].as_str().unwrap_or("null")).collect()
}

pub fn lines(rows: &[Value]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}

/// The address of a server that has just gone.
pub fn dead_server() -> String {
    format!("http://{}", std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap())
}

pub fn project_file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

pub fn fixture(name: &str) -> String {
    std::fs::read_to_string(project_file(&format!("tests/fixtures/errors/{name}.txt"))).unwrap()
}

/// An inconsistent result from `provider` for the resource at `address`.
pub fn inconsistent(provider: &str, address: &str, problem: &str) -> String {
    format!(
        "Error: Provider produced inconsistent result after apply\n\nWhen applying changes to {address}, provider\n\
         \"provider[\\\"registry.terraform.io/{provider}\\\"]\" produced an unexpected new value: {problem}.\n\n"
    )
}

/// The error of [`bug`] with this attribute.
pub fn error(attribute: &str) -> String {
    inconsistent(
        "example/acme",
        "acme_disk.payroll",
        &format!(".{attribute}: was cty.StringVal(\"hush-hush\"), but now null"),
    )
}

/// A bug of `acme_disk` from 1.2.0 to 1.4.0, with the id `acme-ATTRIBUTE`.
pub fn bug(attribute: &str) -> Value {
    json!({
        "id": format!("acme-{attribute}"), "provider": "example/acme", "title": format!("A disk loses its {attribute}"), "state": "open",
        "samples": [inconsistent("example/acme", "acme_disk.example", &format!(".{attribute}: was cty.StringVal(\"a\"), but now null"))],
        "affected": [{"introduced": "1.2.0", "fixed": "1.4.0"}], "workarounds": [{"text": "Leave it out."}],
    })
}

/// `base` with the fields of `changes`.
pub fn with(mut base: Value, changes: Value) -> Value {
    base.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    base
}

pub fn lock_file(provider: &str, version: &str) -> String {
    format!("provider \"registry.terraform.io/{provider}\" {{\n  version = \"{version}\"\n}}\n")
}
