//! An audit report for a terminal or a pull-request comment. The page shows the same [`Section`]s.

mod sections;

pub use sections::Section;

use self::sections::Row;
use super::document::{Document, Style};
use crate::audit::AuditReport;

/// Unless `all` is set, each list is cut to the length that it asks for.
pub fn audit(report: &AuditReport, style: Style, all: bool) -> String {
    let mut document = Document::new(style);
    document.heading(&report.headline);
    for section in Section::of(report) {
        let (shown, rest) = if all { (&section.rows[..], &[][..]) } else { section.split() };
        if section.is_detailed {
            shown.iter().for_each(|row| in_detail(&mut document, row));
        } else {
            document.label(&section.title);
            shown.iter().for_each(|row| document.item(&row.in_one_line(), row.url.as_deref()));
        }
        if !rest.is_empty() {
            let count =
                if shown.is_empty() { rest.len().to_string() } else { format!("and {} more", rest.len()) };
            document.item(&format!("{count} (`--all` lists them)"), None);
        }
    }
    document.finish()
}

fn in_detail(document: &mut Document, row: &Row) {
    document.label(&row.named());
    document.item(&row.facts.join("; "), row.url.as_deref());
    row.details.iter().for_each(|detail| document.item(detail, None));
    for workaround in &row.workarounds {
        document.item(&format!("Workaround: {}", workaround.text.trim_start_matches("> ")), None);
    }
}
