//! Fixes from a repository's releases and its changelog.

use super::{Position, Session};
use crate::import::{ImportError, changelog};
use crate::text;
use crate::upstream::as_changelog;
use crate::upstream::model::Release;

type Result<T> = std::result::Result<T, ImportError>;

const RELEASES: &str = "/releases";
const CHANGELOG: &str = "/contents/CHANGELOG.md";

impl Session<'_> {
    /// The first run reads every page. Later ones read the newest and, since notes get edited, one other in turn.
    pub(super) async fn read_releases(&mut self) -> Result<()> {
        let newest = format!("{RELEASES}?per_page=100");
        let url = self.url(&newest);
        if let Some(page) = self.client.get_if_changed::<Vec<Release>>(&url, self.etag(&url)).await? {
            self.position.repository.note_move(&page, RELEASES);
            let known = &self.position.releases.versions;
            let joins_the_known =
                page.content.iter().filter_map(Release::stable_version).any(|it| known.contains(&it));
            let url = self.url(&newest);
            self.position.etags.extend(page.etag.map(|etag| (url, etag)));
            if !joins_the_known {
                (self.position.has_all_releases, self.position.next_page_of_releases) = (false, None);
            }
            self.position.second_page_of_releases = page.next;
            self.add_releases(&page.content).await?;
        }
        while let Some(url) =
            self.position.next_page_of_releases.clone().or(self.position.second_page_of_releases.clone())
        {
            let (releases, next) = match self.client.get::<Vec<Release>>(&url).await {
                Ok(page) => (page.content, page.next),
                Err(error) if error.is_unprocessable() => (Vec::new(), None),
                Err(error) => return Err(error.into()),
            };
            self.position.has_all_releases |= next.is_none();
            self.position.next_page_of_releases = next;
            self.add_releases(&releases).await?;
            if self.position.has_all_releases {
                break;
            }
        }
        Ok(())
    }

    pub(super) async fn read_changelog(&mut self) -> Result<()> {
        let url = self.url(CHANGELOG);
        let file = match self.client.file_if_changed(&url, self.etag(&url)).await {
            Ok(Some(file)) => file,
            Err(error) if !error.is_gone() => return Err(error.into()),
            _ => return Ok(()),
        };
        self.position.etags.extend(file.etag.map(|etag| (url, etag)));
        let changelog = text::decode(&file.content);
        let before = self.position.releases.clone();
        self.position.releases.add_citations(&changelog);
        self.add_fixes(&changelog, before != self.position.releases).await
    }

    async fn add_releases(&mut self, releases: &[Release]) -> Result<()> {
        let before = self.position.releases.clone();
        self.position.releases.add_published(releases);
        self.add_fixes(&as_changelog(releases), before != self.position.releases).await
    }

    /// With news of releases, the threads that wait for one are read again.
    async fn add_fixes(&mut self, changelog: &str, is_news: bool) -> Result<()> {
        if is_news {
            let Position { unread, pending, uncited, releases, .. } = &mut self.position;
            unread.extend(uncited.extract_if(.., |number| releases.citing.contains_key(number)));
            unread.extend(&*pending);
        }
        let super::Import { run, provider, .. } = self.import;
        let mut write = run.store.write().await?;
        if let Ok(harvest) = changelog::read(changelog, provider, run.directory) {
            self.fixes += harvest.add_to(&mut write, provider).await?;
        }
        Ok(self.commit(write).await?)
    }

    fn url(&self, path: &str) -> String {
        self.position.repository.url(&self.client, path)
    }

    fn etag(&self, url: &str) -> Option<&str> {
        self.position.etags.get(url).map(String::as_str)
    }
}
