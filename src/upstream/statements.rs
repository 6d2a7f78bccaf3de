//! What people say about versions in a thread, judged a whole sentence at a time.

use std::sync::LazyLock;

use regex::Regex;

use crate::terraform::{Provider, Version, head, pattern};

#[derive(Debug, PartialEq)]
pub enum Statement {
    /// The error was seen in this version.
    Fails(Version),
    /// The sentence only names the version in use.
    Runs(Version),
    /// Several versions are backports. A promise counts only once it has been released.
    Fixed {
        versions: Vec<Version>,
        is_promise: bool,
    },
    /// An earlier fix was taken back.
    Retracted,
    Introduced(Version),
    FixedBy(u32),
    DuplicateOf(u32),
}

const VERSION: &str = r"\bv?([0-9]+\.[0-9]+(?:\.[0-9]+)?(?:-rc[0-9]+)?)\b";

static ANY_VERSION: LazyLock<Regex> = LazyLock::new(|| pattern(VERSION));
static FIXED: LazyLock<Regex> = LazyLock::new(|| {
    let verbs = r"fixed|resolved|addressed|(?:fix|this|it|that|functionality|change|pr)\b.*\b(?:released|shipped|ship|included|landed|available|out)";
    pattern(&format!(
        r"\b(?:{verbs}) (?:[\w#]+ ){{0,3}}?(?:in|with|as of|as part of) (?:the |version |release |provider )*\[?{VERSION}(?:,? and {VERSION})?"
    ))
});
static NEGATED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:\bnot|n't|never) (?:\w+ ){0,2}(?:fixed|resolved|addressed|released|included|available|closed|(?:a )?duplicate) (?:in|with|by|of|via)\b",
    )
});
static RETRACTED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\breopening\b|\b(?:we|i|was|been) reverted\b"));
static INTRODUCED: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"(?:introduced|regression) in (?:version )?{VERSION}")));
static FIXED_BY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:fixed|resolved|closed|addressed) (?:by|in|via|with) (?:pr )?#([0-9]+)"));
static DUPLICATE: LazyLock<Regex> = LazyLock::new(|| pattern(r"duplicate of #([0-9]+)"));
static DENIAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\bstill\b|persists|also (?:having|seeing|getting|happen)|same (?:issue|error|problem)|(?:not|n't) (?:been |yet )?(?:fixed|resolved)|can reproduce|reproduced (?:it |this )?(?:on|in|with)",
    )
});
static HEDGE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\?$|\b(?:likely|should|probably|maybe|might|may|hopefully|if|whether|similar|related|different|works?|working|possibl[ey]|solved|fixe[sd] it|(?:not able|unable) to reproduce|can(?:'t|not) reproduce)\b",
    )
});
/// As a release workflow words it.
static ANNOUNCEMENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"(?i)has been (?:released|resolved) in (?:version )?\[?{VERSION}")));
static WORKAROUND: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)work[ -]?around|worked around|\bsolved by\b|\b(?:avoid|bypass|sidestep|g[eo]t\w* (?:around|past))\w* (?:the |this |that |these )?(?:errors?|crash|panic)\b",
    )
});
static NO_WORKAROUND: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(?:no|any|without|not|n't|thanks?|thank you)\b[^.]{0,30}work[ -]?around|work[ -]?around[^.]{0,30}(?:\?|not work|n't work)",
    )
});

/// Products whose versions turn up in every thread.
const OTHER_PRODUCTS: &[&str] = &[
    "terraform",
    "tofu",
    "opentofu",
    "terragrunt",
    "pulumi",
    "module",
    "go",
    "ubuntu",
    "sdk",
    "chart",
    "python",
    "core",
    "cli",
    "macos",
    "windows",
    "kubernetes",
    "k8s",
];
const LONGEST_QUOTE: usize = 700;

/// The lines that the writer wrote: no code, quoted replies or pasted output.
fn prose(body: &str) -> impl Iterator<Item = &str> {
    let outside_code = body.split("```").step_by(2).flat_map(str::lines).map(str::trim);
    outside_code.filter(|line| {
        !line.is_empty()
            && !line.starts_with(['>', '│', '+', '~', '|'])
            && !line.contains(" = ")
            && !line.contains("cty.")
    })
}

pub fn statements(body: &str, provider: &Provider) -> Vec<Statement> {
    let mut found = Vec::new();
    for line in prose(body) {
        let line = head(line, 2000).to_lowercase().replace(['`', '*'], "").replace('’', "'");
        // "…, please reopen if you see it again" does not hedge what stands before it.
        let line = line.replace(", please ", ". please ").replace(", let ", ". let ").replace("; ", ". ");
        line.split(". ")
            .flat_map(|part| part.split_inclusive(['?', '!']))
            .for_each(|sentence| read_sentence(sentence.trim(), provider, &mut found));
    }
    found.extend(template_version(body).map(Statement::Runs));
    found
}

pub fn announced_release(body: &str) -> Option<Version> {
    ANNOUNCEMENT.captures(body)?[1].parse().ok()
}

fn read_sentence(sentence: &str, provider: &Provider, found: &mut Vec<Statement>) {
    let is_hedged = HEDGE.is_match(sentence);
    let own_version = |version: regex::Match<'_>| {
        is_own(&sentence[..version.start()], provider).then(|| version.as_str().parse::<Version>().ok())?
    };
    let versions = || ANY_VERSION.captures_iter(sentence).filter_map(|found| own_version(found.get(1)?));
    let is_asserted = !is_hedged && !NEGATED.is_match(sentence);
    let number = |phrase: &Regex| phrase.captures(sentence).filter(|_| is_asserted)?[1].parse().ok();
    found.extend(
        number(&DUPLICATE)
            .map(Statement::DuplicateOf)
            .into_iter()
            .chain(number(&FIXED_BY).map(Statement::FixedBy)),
    );
    found.extend((!is_hedged && RETRACTED.is_match(sentence)).then_some(Statement::Retracted));
    let statement = match (FIXED.captures(sentence).filter(|_| is_asserted), INTRODUCED.captures(sentence)) {
        _ if is_hedged => None,
        // "Upgraded from A to B and it still fails" speaks of the last version only.
        _ if DENIAL.is_match(sentence) => versions().last().map(Statement::Fails),
        (Some(fixed), _) => {
            let is_promise =
                ["will ", "due to", "to be ", "going to"].iter().any(|word| sentence.contains(word));
            let versions: Vec<_> = fixed.iter().skip(1).flatten().filter_map(own_version).collect();
            (!versions.is_empty()).then_some(Statement::Fixed { versions, is_promise })
        }
        (_, Some(introduced)) => introduced.get(1).and_then(own_version).map(Statement::Introduced),
        _ if sentence.contains("provider")
            && !sentence.contains('/')
            && ["using", "fails", "version of"].iter().any(|word| sentence.contains(word)) =>
        {
            versions().last().map(Statement::Runs)
        }
        _ => None,
    };
    found.extend(statement);
}

/// Whether the version after `before` is the provider's, going by the last product named.
fn is_own(before: &str, provider: &Provider) -> bool {
    let words = before
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !["", "v", "version", "is"].contains(word));
    let mut near = words.rev().take(2);
    let product = near
        .find(|word| ["provider", provider.type_prefix()].contains(word) || OTHER_PRODUCTS.contains(word));
    product.is_none_or(|product| product == provider.type_prefix() || !OTHER_PRODUCTS.contains(&product))
        && !before.trim_end_matches('v').trim_end().ends_with(['>', '=', '~', '<'])
}

/// The answer under an issue template's "Provider Version" heading.
fn template_version(body: &str) -> Option<Version> {
    let mut lines = body
        .lines()
        .map(|line| line.trim_matches([' ', '#', '*', '`', ':', '\r']))
        .filter(|line| !line.is_empty());
    lines.find(|line| {
        line.to_lowercase().ends_with("provider version")
            && !line.contains(['&', '('])
            && !line.contains(" and ")
    })?;
    lines.next()?.parse().ok().filter(|version: &Version| version.to_string().contains('.'))
}

/// The paragraph that offers a workaround, with the code block that it leads to, as a Markdown quotation.
pub fn workaround(body: &str) -> Option<String> {
    let line = prose(body).find(|line| WORKAROUND.is_match(line) && !NO_WORKAROUND.is_match(line))?;
    let rest = body.split_once(line)?.1.trim_start();
    let code = rest
        .strip_prefix("```")
        .and_then(|code| code.split_once("```"))
        .map(|(code, _)| format!("\n```{code}```"));
    let is_heading = line.split(' ').count() <= 3;
    let next = || {
        rest.lines()
            .next()
            .filter(|next| is_heading && !next.starts_with(['#', '_']))
            .map(|next| format!("\n{next}"))
    };
    let sequel = code.or_else(next).filter(|sequel| sequel.len() < LONGEST_QUOTE);
    let text = format!("{}{}", line.trim_start_matches(['#', ' ']), sequel.as_deref().unwrap_or_default());
    (line.len() < LONGEST_QUOTE && (sequel.is_some() || !is_heading))
        .then(|| text.lines().map(|line| format!("> {line}")).collect::<Vec<_>>().join("\n"))
}

#[cfg(test)]
mod tests {
    use super::Statement::*;
    use super::*;

    #[test]
    fn judges_whole_sentences() {
        let version = |text: &str| text.parse().unwrap();
        let fixed = |versions: &[&str], is_promise| Fixed {
            versions: versions.iter().map(|text| version(text)).collect(),
            is_promise,
        };
        for (text, expected) in [
            (
                "Fixed in v1.4.3 and v2.1.0, please reopen if it comes back",
                vec![fixed(&["1.4.3", "2.1.0"], false)],
            ),
            ("This isn’t yet fixed in v1.5.0", vec![Fails(version("1.5.0"))]),
            ("We reverted that change", vec![Retracted]),
            ("This is not fixed by #50. Possible duplicate of #3. Duplicate of other/repo#3", vec![]),
            ("The new resource is available in v1.6.0", vec![]),
            ("I had the same issue and upgrading to 1.5.0 solved it", vec![]),
            ("I'm still not able to reproduce with v1.5.0", vec![]),
            ("2.8.0 is out, and the problem still occurs", vec![Fails(version("2.8.0"))]),
            ("This is not fixed in v2.8.0", vec![Fails(version("2.8.0"))]),
            ("It was not released yet and will be out in v2.9.0 today", vec![fixed(&["2.9.0"], true)]),
            (
                "This functionality has been released in [v5.1.0 of the provider](https://x)",
                vec![fixed(&["5.1.0"], false)],
            ),
            ("Duplicate of #15 which has been fixed by #17", vec![DuplicateOf(15), FixedBy(17)]),
            ("### Acme Provider Version\r\n\r\nv0.35.0", vec![Runs(version("0.35.0"))]),
            ("Do you still see it with v0.1.4?", vec![]),
            ("Most likely fixed in version 1.6", vec![]),
            ("Still happening on Terraform v1.9.8", vec![]),
            ("> fixed in 1.2.0", vec![]),
        ] {
            assert_eq!(statements(text, &"acme/acme".parse().unwrap()), expected, "{text}");
        }
    }

    #[test]
    fn quotes_offers_and_not_questions() {
        assert_eq!(
            workaround("Hi.\nAs a workaround, set it:\n```\na = 1\n```\nBye").unwrap(),
            "> As a workaround, set it:\n> ```\n> a = 1\n> ```"
        );
        assert_eq!(workaround("Is there any workaround for this"), None);
    }
}
