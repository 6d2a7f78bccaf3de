//! What an error shows by itself of when it came: before a resource was changed, or while it was.

use crate::paste::Action;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// Validating, reading, planning or importing, none of which touches the object.
    BeforeChange,
    /// With the action, if that shows too.
    Change(Option<Action>),
}

pub const APPLY: Phase = Phase::Change(None);
const CREATE: Phase = Phase::Change(Some(Action::Create));
const UPDATE: Phase = Phase::Change(Some(Action::Update));
const DESTROY: Phase = Phase::Change(Some(Action::Destroy));

/// The calls of the plugin protocol, and the methods of the SDK and the framework that serve them.
/// The most telling come first: a create may well read or plan on its way.
const CALLS: &[(Phase, &[&str])] = &[
    (CREATE, &["CreateResource", "create"]),
    (UPDATE, &["UpdateResource", "update"]),
    (DESTROY, &["DeleteResource", "delete"]),
    (APPLY, &["ApplyResourceChange", "Apply"]),
    (
        Phase::BeforeChange,
        &[
            "ReadResource",
            "RefreshWithoutUpgrade",
            "Refresh",
            "ReadDataSource",
            "ReadDataApply",
            "PlanResourceChange",
            "SimpleDiff",
            "ImportResourceState",
            "ImportState",
            "UpgradeResourceState",
            "UpgradeResourceIdentity",
            "MoveResourceState",
            "OpenEphemeralResource",
            "RenewEphemeralResource",
            "CloseEphemeralResource",
            "CallFunction",
            "ConfigureProvider",
            "Configure",
            "GetProviderSchema",
            "GetSchema",
            "GetResourceIdentitySchemas",
            "PrepareProviderConfig",
            "ValidateProviderConfig",
            "ValidateResourceConfig",
            "ValidateResourceTypeConfig",
            "ValidateDataResourceConfig",
            "ValidateDataSourceConfig",
            "ValidateEphemeralResourceConfig",
        ],
    ),
];

/// Words of Terraform and its libraries, in lower case, by which a message starts.
const OPENINGS: &[(Phase, &[&str])] = &[
    (
        CREATE,
        &[
            "missing resource identity after create",
            "missing resource state after create",
            "unexpected create response",
        ],
    ),
    (
        UPDATE,
        &[
            "missing resource identity after update",
            "missing resource state after update",
            "unexpected update response",
            "unexpected identity change: during the update",
        ],
    ),
    (DESTROY, &["unexpected delete response"]),
    // A provider's update may be part of its create, so these words show no more than an apply.
    (
        APPLY,
        &["creating ", "updating ", "deleting ", "error creating ", "error updating ", "error deleting "],
    ),
    (APPLY, &["local-exec provisioner", "remote-exec provisioner", "file provisioner"]),
    (
        Phase::BeforeChange,
        &[
            "missing resource identity after read",
            "unexpected identity change: during the read",
            "unexpected identity change: during the planning",
            "unexpected read response",
            "unexpected plan response",
            "missing resource import state",
            "cannot import non-existent",
            "failed to load plugin schemas",
            "resource instance managed by newer",
            "internal validation of the provider",
        ],
    ),
];

impl Phase {
    pub fn of_calls(calls: &[&str]) -> Option<Self> {
        CALLS.iter().find(|(_, names)| names.iter().any(|name| calls.contains(name))).map(|(phase, _)| *phase)
    }

    pub fn of_message(text: &str) -> Option<Self> {
        let opens = |opening: &&str| {
            text.get(..opening.len()).is_some_and(|start| start.eq_ignore_ascii_case(opening))
        };
        let summary = text.split(':').next().unwrap_or_default().to_lowercase();
        let awaits_a_change = summary.contains("waiting for")
            && ["creat", "updat", "delet"].iter().any(|stem| summary.contains(stem));
        let listed = OPENINGS.iter().find(|(_, openings)| openings.iter().any(opens));
        listed.map(|(phase, _)| *phase).or(awaits_a_change.then_some(APPLY))
    }
}
