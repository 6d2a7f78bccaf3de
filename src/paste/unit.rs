//! Tells the runs of a log apart, where it mixes several: Terragrunt's units, or a CI system's parallel jobs.

/// The name of the unit in a log of one run, and on lines that have lost their prefix.
pub const NO_UNIT: &str = "";

/// Bracketed words that name a level, a stream or a program. One run has several of them.
const NOT_UNITS: &[&str] = &[
    "trace",
    "debug",
    "info",
    "notice",
    "warn",
    "warning",
    "error",
    "fatal",
    "out",
    "err",
    "stdout",
    "stderr",
    "command",
    "container",
    "pipeline",
    "terragrunt",
];

/// The unit that a line's prefix names, as `prefix=live/prod`, `[live/prod]` or `prod |`.
pub fn unit_in(prefix: &str) -> &str {
    let keyed = || prefix.split(' ').find_map(|word| word.strip_prefix("prefix="));
    let piped = || prefix.split_once(" |").map(|(name, _)| name.trim()).filter(|name| !name.contains(' '));
    let unit = keyed().map(|name| name.trim_matches(['[', ']', '"']));
    // Before the name of the tool, Terragrunt prints nothing but a unit, whatever it looks like.
    let before_tool =
        || ["] tofu:", "] terraform:"].iter().find_map(|tool| prefix.split_once(tool)?.0.rsplit_once(" ["));
    // `gh run view --log` starts each line with its job and its step.
    let job = || prefix.split_once('\t').filter(|(job, rest)| is_name(job) && rest.contains('\t'));
    unit.or_else(|| before_tool().filter(|(level, _)| level.contains("STD")).map(|(_, unit)| unit))
        .or_else(|| bracketed(prefix).last())
        .or_else(|| job().map(|(job, _)| job))
        .or_else(|| piped().filter(|name| is_name(name)))
        .unwrap_or(NO_UNIT)
}

fn bracketed(prefix: &str) -> impl Iterator<Item = &str> {
    let opens_word = |at: &usize| *at == 0 || prefix[..*at].ends_with([' ', '\t', ']']);
    let openings = prefix.match_indices('[').map(|(at, _)| at).filter(opens_word);
    openings.filter_map(|at| Some(prefix[at + 1..].split_once(']')?.0)).filter(|name| is_name(name))
}

/// Clocks, counters and ids change from line to line.
fn is_name(word: &str) -> bool {
    word.chars().filter(|c| c.is_alphabetic()).count() >= 2 - usize::from(word.len() == 1)
        && !word.contains([':', '=', '"'])
        && !is_hex_id(word)
        && !is_duration(word)
        && !NOT_UNITS.iter().any(|other| word.trim().eq_ignore_ascii_case(other))
}

pub(super) fn is_hex_id(word: &str) -> bool {
    word.len() >= 6 && word.chars().all(|c| c.is_ascii_hexdigit())
}

fn is_duration(word: &str) -> bool {
    word.contains(|c: char| c.is_ascii_digit())
        && word.chars().all(|c| c.is_ascii_digit() || " +.hms".contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_unit_is_named_by_its_prefix_and_not_by_clocks_levels_or_keys() {
        for (prefix, unit) in [
            ("10:00:01.000 STDERR [live/prod] tofu: ", "live/prod"),
            ("[2026-01-02T03:04:05Z] [deploy] [01-network] ", "01-network"),
            ("time=2026-01-02T03:04:05Z level=stderr prefix=live/prod tf-path=tofu msg=", "live/prod"),
            ("level=error prefix=[live/prod] ", "live/prod"),
            ("10:00:01.000 STDOUT [01] terraform: ", "01"),
            ("10:00:01.000 STDERR [s3] tofu:", "s3"),
            ("apply (prod)\tRun it\t2026-01-02T03:04:05Z ", "apply (prod)"),
            ("[a] ", "a"),
            ("prod  | ", "prod"),
            ("10:00:01.000 STDOUT tofu: ", NO_UNIT),
            ("2026-01-02T03:04:05Z [WARN]  ", NO_UNIT),
            ("[stderr] [17] [+1m30s] [a1b2c3d4] ", NO_UNIT),
            ("  # module.a[\"eu\"].", NO_UNIT),
            ("12 | ", NO_UNIT),
        ] {
            assert_eq!(unit_in(prefix), unit, "{prefix}");
        }
    }
}
