//! The kind of error, or the symptom in a plan, that a maintainer's words name.

use std::sync::LazyLock;

use regex::Regex;

use crate::diagnostic::Kind;
use crate::signature::Symptom;
use crate::terraform::pattern;

/// Tried in order: an entry that says "crash" and quotes another error means the one that it quotes.
const KINDS: &[(Kind, &str)] = &[
    (Kind::ValueConversion, r"value conversion"),
    (
        Kind::InconsistentPlan,
        r"inconsistent[ -](?:final[ -])?plan|final plan inconsisten|produced an invalid new value",
    ),
    (
        Kind::InconsistentResult,
        r"inconsisten\w+[ -](?:result|apply)|inconsisten\w+ (?:\w+ ){0,2}(?:after|on|during) apply|was present,? but now absent|unexpected new value|inconsistent values for sensitive|produced inconsistent",
    ),
    (
        Kind::UnknownAfterApply,
        r"invalid result (?:object|after)|\bunknown\b.{0,60}\bafter (?:\w+ )?apply|still indicated an unknown",
    ),
    (Kind::InvalidPlan, r"invalid plan\b|for a non-computed attribute|planned an invalid value"),
    (Kind::InvalidObject, r"produced (?:an )?invalid object"),
    (
        Kind::Identity,
        r"missing (?:resource )?identity|identity change\b|\bset (?:resource )?identity (?:after|on|in|during)|resource identity (?:error|data|mismatch)",
    ),
    (
        Kind::PluginCrash,
        r"\bcrash(?:e[sd]|ing)?\b|\bpanic(?:s|ked|king)?\b|\bnil[ -]pointer|segfault|segmentation (?:fault|violation)|sigsegv|nil dereference",
    ),
    (
        Kind::StateUpgrade,
        r"state[ -](?:upgrad|migrat)|upgrad\w+ (?:resource )?state|upgrade ?resource ?state|schema (?:upgrad|migrat)",
    ),
];

static KIND: LazyLock<Vec<(Kind, Regex)>> =
    LazyLock::new(|| KINDS.iter().map(|(kind, words)| (*kind, pattern(&format!("(?i){words}")))).collect());

/// Mostly a migration is the remedy for something else, and not what failed.
static MIGRATION_AS_REMEDY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)(?:\badd(?:s|ed|ing)?|\bintroduc\w+|\bimplement\w*|\bwith|\bvia|\busing|\binclud\w+|[-:]) (?:an? |the )?(?:new |missing )?(?:state|schema) (?:migration|upgrade)\w* (?:to|for|so|that)\b|\badd(?:s|ed|ing)? (?:an? )?(?:state|schema) (?:migration|upgrade)",
    )
});

/// Features of the things that providers manage.
static CRASH_AS_A_TERM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)crash[ -](?:recovery|consisten|loop|logs?\b|logging|report|dump)|crash-\w")
});

static REPLACEMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)force[sd]?[ _-]?new|forc\w+ (?:\w+ ){0,3}(?:new resource|replac|re-?creat)|requires?[ _-]?replace|\bre-?creat(?:e[sd]?|ions?|ing)\b|(?:unnecessar|unexpected|unwanted|unintend|needless|spurious|erroneous|trigger|caus|prevent|avoid)\w* (?:\w+ ){0,3}replace(?:ments?|d)?\b|\b(?:being|be|was|were|is|gets?) (?:\w+ly )?replaced\b(?: (?:on|when|if|after|every)\b|[.,]|$)",
    )
});
/// Here the fix is that a replacement does happen.
static WANTED_REPLACEMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)force[_-]?new|requires?[_-]?replace|\b(?:mark|make|made|add|set|chang)\w* [^.;]{0,120}(?:force new|requires? replace)|(?:not|n't|never) (?:being |be |get )?(?:re-?creat|replac|forc)|\b(?:now|correctly|properly|should|must|to|and) (?:\w+ly |be )?(?:force|re-?create|trigger|require)|(?:not|n't|never) (?:being |be )?(?:forc|re-?creat|trigger)\w* [^.;]{0,60}(?:delet|remov|outside)|^\W*(?:\S+: )?(?:force|re-?create) |(?:delet|remov)\w+ (?:outside|externally|out.of.band)|: (?:force|re-?create) ",
    )
});
static NEEDLESS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)unnecessar|unexpected|unwanted|unintend|needless|spurious|no longer|\b(?:prevent|avoid|stop|without|instead of)\w* (?:\S+ ){0,6}(?:re-?creat|replac|forc)|\b(?:remov|drop)\w* (?:the )?`?(?:force|requires)|(?:should|do|does|will|must) ?n[o']t (?:\w+ )?(?:re-?creat|replac|forc|trigger)",
    )
});
static PERPETUAL_DIFF: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)perma[ -]?diff|\bperpetual|\bdrift(?:s|ing|ed)?\b|\bdiffs?\b|diffsuppress|suppress\w* (?:\w+ ){0,3}differences|non-?empty plan|not idempotent|idempoten\w+ (?:issue|problem)|(?:permanent|persistent|constant|continu\w+|spurious|phantom|false|recurring|unnecessary|unexpected|erroneous|endless|infinite) (?:\w+ ){0,2}(?:differences?|changes|updates|plans?)\b|(?:on|in|at) (?:every|each) (?:\w+ )?(?:plan|apply)|always (?:show|report|plan)",
    )
});
/// Here the fix is that a difference does show, or the difference is only where something else failed.
static OTHER_DIFF: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)drift[ -]detect|detect\w* (?:\w+ ){0,2}drift|drift (?:\w+ ){0,3}detect|custom\w*[ -]diff|diffs? didn't match",
    )
});

pub fn kind_of(text: &str) -> Option<Kind> {
    let text = &CRASH_AS_A_TERM.replace_all(text, "");
    let (kind, _) = KIND.iter().find(|(_, words)| words.is_match(text))?;
    Some(*kind).filter(|kind| *kind != Kind::StateUpgrade || !MIGRATION_AS_REMEDY.is_match(text))
}

pub fn symptom_of(text: &str) -> Option<Symptom> {
    if REPLACEMENT.is_match(text) && (NEEDLESS.is_match(text) || !WANTED_REPLACEMENT.is_match(text)) {
        return Some(Symptom::ForcedReplacement);
    }
    PERPETUAL_DIFF.is_match(&OTHER_DIFF.replace_all(text, "")).then_some(Symptom::PerpetualDiff)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crash_is_a_kind_unless_it_is_a_feature() {
        for text in ["Fix crash loading the zones", "No crash reading a disk", "Crashes configuring it"] {
            assert_eq!(kind_of(text), Some(Kind::PluginCrash), "{text}");
        }
        for text in ["Fix `crash_recovery`", "Fix crash recovery for disks", "Fix crash-consistent backups"] {
            assert_eq!(kind_of(text), None, "{text}");
        }
    }

    #[test]
    fn a_symptom_is_what_the_fix_ends_and_not_what_it_brings() {
        for (text, symptom) in [
            ("fixed a permadiff on `size`", Some(Symptom::PerpetualDiff)),
            ("Stop spurious changes to `zone`", Some(Symptom::PerpetualDiff)),
            ("`size` no longer forces a new resource", Some(Symptom::ForcedReplacement)),
            ("Prevent recreation when `zone` is unset", Some(Symptom::ForcedReplacement)),
            ("Mark `zone` as ForceNew", None),
            ("fix: `zone` ForceNew", None),
            ("Read the size back so drift is detected", None),
            ("Fix drift detection for `size`", None),
        ] {
            assert_eq!(symptom_of(text), symptom, "{text}");
        }
    }
}
