//! Whom the wording of a message points at. All tables are in lower case.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Blame {
    Provider,
    Configuration,
    /// Credentials, permissions, quotas, locks and the network.
    Environment,
    Unclear,
}

/// What Terraform and the provider's libraries say, anywhere in a message.
#[rustfmt::skip]
const PROVIDER: &[&str] = &[
    "invalid address to set", "always an error in the", "always an error with the", "always a problem with the",
    "always a problem in the", "always an issue in the", "always an issue with the", "always a bug in the",
    "bug in the provider", "bug in the relevant provider", "internal validation of the provider", "state read error",
    "type validation error", "element conversion error", "object attribute value", "invalid object attribute type",
    "invalid schema path", "invalid schema implementation", "has invalid schema", "missing resource state after",
    "missing resource import state", "error modifying state", "set item just set doesn't exist",
    "diffs didn't match during apply", "provider deferred changes", "invalid attribute implementation",
    "unexpected planned resource state", "unexpected create response", "unexpected read response",
    "unexpected update response", "unexpected delete response", "unexpected plan response", "validator value type",
    "plan modifier value type", "invalid deferred provider response", "ephemeral resource renew not implemented",
    "provider returned invalid value", "provider produced invalid ephemeral",
];

/// Terraform's own complaints are whole summaries; a service may use the same words further on.
#[rustfmt::skip]
const CONFIGURATION: &[&str] = &[
    "unsupported argument", "unsupported attribute:", "unsupported block type",
    "missing required argument", "invalid reference", "reference to undeclared", "invalid index",
    "invalid count argument", "invalid for_each argument", "invalid function argument",
    "error in function call", "no value for required variable", "invalid value for variable",
    "invalid value for input variable", "incorrect attribute value type",
    "argument or block definition required", "duplicate resource", "cycle:", "module not installed",
    "inconsistent dependency lock file", "invalid resource type", "instance cannot be destroyed",
    "conflicting configuration arguments", "saved plan is stale",
    "failed to query available provider packages", "backend initialization required",
    "invalid expression", "resource precondition failed", "resource postcondition failed",
    "resource already managed", "unsupported terraform core version", "unsupported opentofu core version",
    "local-exec provisioner error", "remote-exec provisioner error", "file provisioner error",
    "invalid provider configuration",
];

/// Each row is words that must all occur. One such as `quota` or `credentials` alone may be what a resource is about.
#[rustfmt::skip]
const ENVIRONMENT: &[&[&str]] = &[
    &["accessdenied"], &["access denied"], &["not authorized"], &["unauthorized"], &["authorizationfailed"],
    &["forbidden"], &["permission denied"], &["permission_denied"], &["permissiondenied"], &["insufficient privileges"],
    &["insufficient permission"], &["not have permission"], &["expiredtoken"], &["invalidclienttokenid"],
    &["authentication failed"], &["az login"], &["invalid api token"], &["invalid access token"], &["code: 401"],
    &["error 401"], &["code: 403"], &["error 403"], &["status 403"], &["status: 403"], &["code=403"],
    &["credential source"], &["invalid credentials"], &["bad credentials"], &["valid credentials"],
    &["default credentials"], &["cached credentials"], &["provider credentials"], &["missing credentials"],
    &["no credentials"], &["nocredentialproviders"], &["credentials", "expired"], &["credentials", "not found"],
    &["quota", "exceed"], &["quota", "insufficient"], &["quota", "reached"], &["limitexceeded"],
    &["state lock"], &["failed to save state"], &["failed to persist state"],
    &["no such host"], &["connection refused"], &["i/o timeout"],
];

/// Go's words for data of the wrong shape. A service's refusal does not sound like this.
const CODE_FAULTS: &[&str] = &["unexpected type", "unconvertible type", "cannot unmarshal", "interface {}"];

impl Blame {
    pub fn of(text: &str) -> Self {
        let text = text.to_lowercase();
        let says =
            |words: &&str| text.match_indices(*words).any(|(at, _)| !is_in_name(&text, at, words.len()));
        if PROVIDER.iter().any(|words| text.contains(words)) || is_undecodable_result(&text) {
            Self::Provider
        } else if CONFIGURATION.iter().any(|summary| text.starts_with(summary)) {
            Self::Configuration
        } else if ENVIRONMENT.iter().any(|row| row.iter().all(says)) && !CODE_FAULTS.iter().any(says) {
            Self::Environment
        } else {
            Self::Unclear
        }
    }
}

/// A result that does not fit the provider's schema is reported as a bare path and type.
pub fn is_undecodable_result(text: &str) -> bool {
    text.starts_with("[\"") && text.ends_with("required")
}

/// Whether these bytes of `text` are only part of an attribute's name or path.
fn is_in_name(text: &str, start: usize, length: usize) -> bool {
    let (before, after) = (&text[..start], &text[start + length..]);
    let is_code = after.starts_with("_exceeded") || before.ends_with("quota_");
    let is_joined = before.ends_with(['_', '.']) || after.starts_with('_') || after.starts_with(".*");
    (is_joined && !is_code) || before.ends_with("setting ") || before.ends_with("flattening ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_blames_only_where_it_is_not_a_name() {
        for (text, blame) in [
            ("creating disk: Quota '*' exceeded. Limit: *", Blame::Environment),
            ("creating disk: QUOTA_EXCEEDED", Blame::Environment),
            ("api error ServiceQuotaExceededException", Blame::Environment),
            ("Error making API request. Code: 403. Errors: permission denied", Blame::Environment),
            ("No valid credential sources found", Blame::Environment),
            ("setting quota_settings: must be a map", Blame::Unclear),
            ("reading Service Quota (*): empty result", Blame::Unclear),
            ("flattening credentials: not found", Blame::Unclear),
            ("rule.*.forbidden_methods: invalid list", Blame::Unclear),
            ("decoding the Forbidden list: json: cannot unmarshal number", Blame::Unclear),
            ("Invalid String Validator Value Type: An unexpected value type", Blame::Provider),
            ("Unexpected Create Response", Blame::Provider),
            ("Unsupported argument: An argument named \"*\"", Blame::Configuration),
            ("creating disk: unsupported argument", Blame::Unclear),
        ] {
            assert_eq!(Blame::of(text), blame, "{text}");
        }
    }
}
