//! Template filters. Those that return HTML are the only way past the templates' escaping.

use std::fmt::Display;

use askama::Values;
use askama::filters::Safe;
use pulldown_cmark::{Event, Parser, Tag, TagEnd};

/// Markdown with its raw HTML shown as text, and with no images, headings or script links.
#[askama::filter_fn]
pub fn markdown(text: impl Display, _: &dyn Values) -> askama::Result<Safe<String>> {
    let text = text.to_string();
    let events = Parser::new(&text).map(|event| match event {
        Event::Html(html) | Event::InlineHtml(html) => Event::Text(html),
        Event::Start(Tag::Heading { .. } | Tag::HtmlBlock) => Event::Start(Tag::Paragraph),
        Event::End(TagEnd::Heading(_) | TagEnd::HtmlBlock) => Event::End(TagEnd::Paragraph),
        other => other,
    });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    Ok(Safe(ammonia::Builder::default().rm_tags(["img"]).clean(&html).to_string()))
}

/// Plain text in which only backticks mean something.
#[askama::filter_fn]
pub fn code(text: impl Display, _: &dyn Values) -> askama::Result<Safe<String>> {
    let escaped = askama::filters::escape(text, askama::filters::Html)?.to_string();
    let is_balanced = escaped.matches('`').count().is_multiple_of(2);
    let parts = escaped
        .split('`')
        .enumerate()
        .map(|(at, part)| if at % 2 == 1 { format!("<code>{part}</code>") } else { part.into() });
    Ok(Safe(if is_balanced { parts.collect() } else { escaped }))
}

/// A message that was written to follow "error:", as a sentence.
#[askama::filter_fn]
pub fn sentence(text: impl Display, _: &dyn Values) -> askama::Result<String> {
    let text = text.to_string();
    let mut characters = text.trim_end_matches('.').chars();
    Ok(characters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(characters)
        .chain((!text.ends_with('?')).then_some('.'))
        .collect())
}

#[askama::filter_fn]
pub fn counted(count: impl std::borrow::Borrow<usize>, _: &dyn Values, noun: &str) -> askama::Result<String> {
    Ok(crate::text::counted(*count.borrow(), noun))
}

#[askama::filter_fn]
pub fn minute(time: &jiff::Timestamp, _: &dyn Values) -> askama::Result<String> {
    Ok(time.strftime("%Y-%m-%d %H:%M UTC").to_string())
}
