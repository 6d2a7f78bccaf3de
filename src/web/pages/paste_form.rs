//! The paste form. Whatever becomes of a request, the form goes back able to ask the same again.

use axum::body::Bytes;
use axum::extract::{FromRequest, Multipart, Request};
use axum::http::header::CONTENT_TYPE;

use crate::matcher::Given;
use crate::paste::{Input, PasteError, sieve};
use crate::terraform::head;
use crate::text::decode;
use crate::web::admission::GAP;
use crate::web::identity::text;
use crate::web::{Result, WebError};

/// Of a larger paste, only the parts that were read are sent back.
pub const LARGEST_ECHO: usize = 256 << 10;
/// Even of those, no more than this. An answer stays in memory until a slow client has read it.
const LARGEST_EXCERPTS: usize = 512 << 10;
const LONGEST_LINE: usize = 4000;
const MOST_NOTICES: usize = 20;

#[derive(Default)]
pub struct PasteForm {
    pub text: String,
    pub provider_version: String,
    pub lock_file: String,
    pub upstream: Option<bool>,
    /// Whether the text is a sighting's sample, which must not be counted again.
    pub is_sighting: bool,
    /// What the user should know about how the form was read.
    pub notices: Vec<String>,
    /// Whose the bare version is, once the answer has asked.
    version_of: String,
    files: Vec<Upload>,
}

struct Upload {
    name: String,
    content: Bytes,
}

impl PasteForm {
    pub fn size(&self) -> usize {
        self.text.len() + self.files.iter().map(|file| file.content.len()).sum::<usize>()
    }

    /// Puts the chosen files into the box, since no page can choose them again.
    pub fn take_in_files(&mut self) -> Result<()> {
        let (lock_files, logs): (Vec<_>, Vec<_>) = self.files.drain(..).partition(Upload::is_lock_file);
        if let Some(lock_file) = lock_files.last() {
            self.lock_file = decode(&lock_file.content).into_owned();
        }
        let (mut names, mut texts, mut refusal) = (Vec::new(), Vec::new(), None);
        for log in &logs {
            match log.text() {
                Ok(text) => {
                    names.push(format!("`{}`", log.name));
                    texts.push(text);
                }
                Err(unreadable) => refusal = Some(unreadable),
            }
        }
        if !texts.is_empty() {
            if !self.text.trim().is_empty() {
                self.notices
                    .push(format!("Read {} in place of the text that was in the box.", names.join(" and ")));
            }
            self.text = texts.join("\n");
        }
        refusal.map_or(Ok(()), Err)
    }

    /// For a form of which only the two ends arrived.
    pub fn own_up_to_the_gap(&mut self) {
        let is_whole = |file: &Upload| !decode(&file.content).contains(GAP);
        let (whole, cut): (Vec<_>, Vec<_>) = self.files.drain(..).partition(is_whole);
        self.files = whole;
        self.notices.extend(cut.iter().map(|file| format!("`{}` was not read.", file.name)));
        if self.text.contains(GAP) {
            self.notices.push("The box has only the start and the end of your text.".into());
        }
    }

    /// Leaves of a large log what the answer is made from, so that it gives the same answer again.
    pub fn abridge(&mut self) {
        let mut excerpts = String::new();
        let is_large = self.text.len() > LARGEST_ECHO;
        if is_large && sieve(self.text.as_bytes(), Input::Paste, |excerpt| excerpts.push_str(excerpt)).is_ok()
        {
            self.text = excerpts;
        }
        if self.text.len() > LARGEST_EXCERPTS {
            let end = self.text.ceil_char_boundary(self.text.len() - LARGEST_EXCERPTS / 2);
            self.text = [head(&self.text, LARGEST_EXCERPTS / 2), GAP, &self.text[end..]].concat();
            self.notices.push("The box has only the start and the end of your text.".into());
        }
        self.lock_file = head(&self.lock_file, LARGEST_ECHO).into();
        self.provider_version = head(&self.provider_version, LONGEST_LINE).into();
        self.notices.truncate(MOST_NOTICES);
        self.notices.iter_mut().for_each(|notice| *notice = head(notice, LONGEST_LINE).into());
    }

    pub fn given(&mut self) -> Result<Given> {
        if !self.version_of.is_empty() {
            let owned = |version: &str| match version.trim() {
                named if named.contains('=') => named.to_owned(),
                bare => format!("{}={bare}", self.version_of),
            };
            self.provider_version =
                Given::split(&self.provider_version).map(owned).collect::<Vec<_>>().join(", ");
        }
        Ok(Given::parse(Some(&self.provider_version), &Default::default(), Some(&self.lock_file))?)
    }

    fn set(&mut self, name: &str, value: &str) {
        match name {
            "text" => self.text = value.into(),
            "provider_version" => self.provider_version = value.into(),
            "version_of" => self.version_of = value.into(),
            "lock_file" => self.lock_file = value.into(),
            "sighting" => self.is_sighting = true,
            "upstream" => self.upstream = value.parse().ok(),
            _ => {}
        }
    }
}

impl Upload {
    fn is_lock_file(&self) -> bool {
        // A browser saves a second copy as `terraform.lock (1).hcl`.
        self.name.contains("terraform.lock")
            || decode(&self.content).starts_with("# This file is maintained automatically")
    }

    fn text(&self) -> Result<String> {
        match sieve(&*self.content, Input::Paste, |_| ()) {
            Ok(()) => Ok(decode(&self.content).into_owned()),
            Err(PasteError::Empty) => {
                Err(WebError::unprocessable(format!("the file `{}` is empty", self.name)))
            }
            Err(error) => Err(WebError::unprocessable(format!("`{}`: {error}", self.name))),
        }
    }
}

impl<S: Send + Sync> FromRequest<S> for PasteForm {
    type Rejection = WebError;

    async fn from_request(request: Request, state: &S) -> Result<Self> {
        let mut form = Self::default();
        if !text(request.headers(), &CONTENT_TYPE).is_some_and(|kind| kind.starts_with("multipart/")) {
            let body = Bytes::from_request(request, state).await.map_err(WebError::bad_request)?;
            form_urlencoded::parse(&body).for_each(|(name, value)| form.set(&name, &value));
            return Ok(form);
        }
        let mut fields = Multipart::from_request(request, state).await.map_err(WebError::bad_request)?;
        while let Some(field) = fields.next_field().await.map_err(WebError::bad_request)? {
            let name = field.name().unwrap_or_default().to_owned();
            let file_name = field.file_name().filter(|_| name != "lock_file").map(String::from);
            let content = field.bytes().await.map_err(WebError::bad_request)?;
            match file_name {
                None => form.set(&name, &decode(&content)),
                // What a browser sends when no file is chosen.
                Some(name) if name.is_empty() && content.is_empty() => {}
                Some(name) => form.files.push(Upload { name, content }),
            }
        }
        Ok(form)
    }
}
