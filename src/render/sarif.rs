//! An audit report as SARIF 2.1.0, for code-scanning views.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};

use crate::audit::{AuditFinding, AuditReport, LOCK_FILE, Location, in_repository};
use crate::record::Verdict;

/// Unless `all` is set, `possibly-affected` findings are left out.
pub fn sarif(report: &AuditReport, all: bool) -> Json {
    let findings = if all { &report.findings[..] } else { report.affected() };
    let rules: BTreeMap<_, _> = findings.iter().map(|finding| (&finding.id, rule(finding))).collect();
    let not_covered = report
        .not_covered
        .iter()
        .map(|provider| format!("{provider} is not covered: no bug of it is on record"));
    let too_new = report.checked.iter().flat_map(|checked| {
        let versions = checked.versions_past_the_data().into_iter();
        versions.map(|version| format!("{} {version} is newer than the data", checked.provider))
    });
    let notes = report.problems.iter().chain(&report.not_audited).cloned().chain(not_covered).chain(too_new);
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "terrata", "version": env!("CARGO_PKG_VERSION"), "rules": rules.into_values().collect::<Vec<_>>()}},
            "invocations": [{
                "executionSuccessful": true,
                "toolExecutionNotifications": notes.map(|text| json!({"level": "warning", "message": {"text": text}})).collect::<Vec<_>>(),
            }],
            "results": findings.iter().flat_map(results).collect::<Vec<_>>(),
        }],
    })
}

fn rule(finding: &AuditFinding) -> Json {
    let workarounds =
        finding.workarounds.iter().map(|workaround| format!("\nWorkaround: {}", workaround.text));
    let mut rule = json!({
        "id": finding.id,
        "shortDescription": {"text": finding.title},
        "fullDescription": {"text": format!("{}. A known bug of {}; {}.", finding.title, finding.provider, finding.outlook())},
        "help": {"text": format!("{}{}", finding.title, workarounds.collect::<String>())},
    });
    if let Some(url) = &finding.url {
        rule["helpUri"] = url.as_str().into();
    }
    rule
}

/// One result for each place, since viewers show only a result's first location.
fn results(finding: &AuditFinding) -> Vec<Json> {
    let lock_file = [Location { file: LOCK_FILE.into(), line: 1, resource: finding.provider.to_string() }];
    let locations = if finding.locations.is_empty() { &lock_file[..] } else { &finding.locations };
    let text = format!(
        "{}. {} {} is {}; {}.",
        finding.title,
        finding.provider,
        finding.version,
        finding.verdict.label(),
        finding.outlook()
    );
    let result = |location: &Location| {
        // GitHub resolves paths from the top of the repository, and follows an alert only by the line hash.
        let file = in_repository(&location.file).unwrap_or_else(|| location.file.clone());
        let identity = format!("{}:{file}:{}", finding.id, location.resource);
        let line_hash: String =
            Sha256::digest(identity).iter().take(8).map(|byte| format!("{byte:02x}")).collect();
        let whole_line = json!({"startLine": location.line, "startColumn": 1, "endLine": location.line + 1, "endColumn": 1});
        json!({
            "ruleId": finding.id,
            "level": if finding.verdict == Verdict::Affected { "error" } else { "note" },
            "message": {"text": text},
            "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri(&file)}, "region": whole_line}}],
            "partialFingerprints": {
                "primaryLocationLineHash": format!("{line_hash}:1"),
                "terrata/v1": format!("{}:{}:{}", finding.id, location.file, location.resource),
            },
        })
    };
    locations.iter().map(result).collect()
}

fn uri(path: &str) -> String {
    let encoded = path
        .split('/')
        .map(|part| form_urlencoded::byte_serialize(part.as_bytes()).collect::<String>().replace('+', "%20"));
    format!("{}{}", if path.starts_with('/') { "file://" } else { "" }, encoded.collect::<Vec<_>>().join("/"))
}
