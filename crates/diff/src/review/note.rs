use std::fmt;

use setwise_model::Action;

/// Something that a reviewer should know about a resource. `Display` says it in a sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Note {
    /// The file may not mark this type's secrets and no schema is at hand, so values are left out.
    ValuesWithheld,
    /// The values are equal, and only which of them are marked sensitive changes.
    OnlyMarksChange,
    /// Pulumi plans an update that neither the inputs nor the outputs bear out.
    PerpetualDiff,
    /// Both inputs have empty blocks that the outputs lost.
    LostEmptyBlocks,
    /// This `ignoreChanges` path made Pulumi's engine copy a value onto another element.
    MovedByIgnoreChanges(String),
    /// This enforced rule covers a change that is planned all the same.
    NotEnforced(String),
    /// `setwise run` has kept an existing value that differs from the configured one.
    #[non_exhaustive]
    Kept {
        /// Where, as a change would have it.
        path: String,
        /// The existing value as it may be printed, if it is a short scalar.
        value: Option<String>,
    },
    /// An option such as `protect`, or another flag of the resource's entry in the state, is switched.
    #[non_exhaustive]
    OptionChanged {
        /// Its name in the tool's files.
        name: &'static str,
        /// Whether it is on afterwards.
        is_on: bool,
    },
    /// The Pulumi resource has another id than before.
    AnotherObject,
    /// Pulumi updates the resource because its creation or last update failed.
    RetriesInitialisation,
    /// Pulumi's refresh found a change that the file does not show.
    UnshownDrift,
    /// Verify could not read some secrets, and did not check them.
    SecretsUnchecked,
    /// A planned resource is not in the later plan or state.
    Missing,
    /// A resource that was to go is still there.
    StillThere,
    /// The state has the object as tainted.
    Tainted,
    /// The later plan destroys another object at this address, or replaces it in the other order.
    DoneDifferently,
    /// The later plan has an action that was not approved.
    #[non_exhaustive]
    ActionChanged {
        /// The action of the first plan.
        approved: Action,
        /// The action of the later one.
        later: Action,
    },
    /// One plan forgets the old object of a replacement, and the other destroys it.
    ForgetChanged,
    /// The later plan acts on another object at this address.
    OtherObject,
    /// Only the later plan imports the resource.
    UnapprovedImport,
    /// Only the later plan moves the resource here, or it does so from another address.
    UnapprovedMove,
    /// The later plan invokes an action more often than the approved one.
    UnapprovedInvocation,
    /// The later plan defers an approved change.
    PutOff,
    /// An output is sensitive where it was approved as not, or the reverse.
    MarkChanged,
    /// A plan was read without the values of its unchanged resources, so they could not be verified.
    NotRead,
    /// The later plan deploys the resource with other settings of its provider.
    ProviderChanged,
    /// The later plan is for another workspace.
    WorkspaceChanged,
    /// The later plan runs other provisioners.
    ProvisionersChanged,
    /// A value that was approved as unknown is now made of something else.
    #[non_exhaustive]
    UnknownChanged {
        /// The top-level field that has the unknown.
        field: String,
        /// What differs, such as `var.range`.
        cause: String,
    },
    /// Verify could not tell whether the two plans' configurations agree.
    ConfigurationUnchecked,
    /// A template loses the resource of this name.
    ResourceDeleted(String),
    /// A template may lose a resource, which only CloudFormation can tell for sure.
    MayBeDeleted {
        /// The resource's name in its template.
        name: String,
        /// What changes, as a clause.
        cause: &'static str,
    },
    /// A field changes that no object can change in place.
    Recreated {
        /// The resource's name in its template; none if the note is on the resource itself.
        name: Option<String>,
        /// The field.
        field: String,
        /// Whether every edit of the field takes a new object. Otherwise only some do.
        is_certain: bool,
    },
}

impl Note {
    /// The note's name in reports.
    pub fn name(&self) -> &'static str {
        match self {
            Self::ValuesWithheld => "values-withheld",
            Self::OnlyMarksChange => "only-marks-change",
            Self::PerpetualDiff => "perpetual-diff",
            Self::LostEmptyBlocks => "lost-empty-blocks",
            Self::MovedByIgnoreChanges(_) => "moved-by-ignore-changes",
            Self::NotEnforced(_) => "not-enforced",
            Self::Kept { .. } => "kept",
            Self::OptionChanged { .. } => "option-changed",
            Self::AnotherObject => "another-object",
            Self::RetriesInitialisation => "retries-initialisation",
            Self::UnshownDrift => "unshown-drift",
            Self::SecretsUnchecked => "secrets-unchecked",
            Self::Missing => "missing",
            Self::StillThere => "still-there",
            Self::Tainted => "tainted",
            Self::DoneDifferently => "done-differently",
            Self::ActionChanged { .. } => "action-changed",
            Self::ForgetChanged => "forget-changed",
            Self::OtherObject => "other-object",
            Self::UnapprovedImport => "unapproved-import",
            Self::UnapprovedMove => "unapproved-move",
            Self::UnapprovedInvocation => "unapproved-invocation",
            Self::PutOff => "put-off",
            Self::MarkChanged => "mark-changed",
            Self::NotRead => "not-read",
            Self::ProviderChanged => "provider-changed",
            Self::WorkspaceChanged => "workspace-changed",
            Self::ProvisionersChanged => "provisioners-changed",
            Self::UnknownChanged { .. } => "unknown-changed",
            Self::ConfigurationUnchecked => "configuration-unchecked",
            Self::ResourceDeleted(_) => "resource-deleted",
            Self::MayBeDeleted { .. } => "may-be-deleted",
            Self::Recreated { .. } => "recreated",
        }
    }

    /// Whether it says that a verification could not check something, and so is no pass.
    pub fn is_unchecked(&self) -> bool {
        matches!(self, Self::SecretsUnchecked | Self::ConfigurationUnchecked)
    }

    /// The deletion or the replacement that the note tells of.
    pub fn destruction(&self) -> Option<Action> {
        match self {
            Self::ResourceDeleted(_) | Self::MayBeDeleted { .. } => Some(Action::Delete),
            Self::Recreated { .. } => Some(Action::Replace),
            _ => None,
        }
    }

    /// The place in the resource that the note is about, if it is about one.
    pub fn path(&self) -> Option<&str> {
        if let Self::Kept { path, .. } = self { Some(path) } else { None }
    }

    /// Whether the user should act on it, so that a tool repeats it on standard error.
    pub fn is_warning(&self) -> bool {
        matches!(self, Self::ValuesWithheld | Self::MovedByIgnoreChanges(_) | Self::NotEnforced(_))
            || self.is_unchecked()
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ValuesWithheld => {
                "Values are hidden: this file may not mark secrets, and there is no schema for them. \
                 The output of `terraform providers schema -json` has one."
            }
            Self::OnlyMarksChange => "The values stay the same; only which are marked sensitive changes.",
            Self::PerpetualDiff => {
                "Perpetual diff: the inputs are unchanged, and the outputs do not bear out what the provider lists."
            }
            Self::LostEmptyBlocks => "The state has lost empty blocks that the program has always had. That is not drift.",
            Self::MovedByIgnoreChanges(path) => {
                return write!(
                    f,
                    "ignoreChanges {path} is the cause: the engine copied by index, and so moved a value from one element to another."
                );
            }
            Self::NotEnforced(rule) => {
                return write!(f, "A change that an enforced rule covers will be applied ({rule}).");
}
            Self::Kept { path, value: Some(value) } => {
                return write!(f, "{path} is kept as {value}, which is not what is configured.");
            }
            Self::Kept { path, value: None } => {
                return write!(f, "{path} is kept as it exists, which is not what is configured.");
            }
            Self::OptionChanged { name, is_on: true } => return write!(f, "It gains `{name}`."),
            Self::OptionChanged { name, is_on: false } => return write!(f, "It loses `{name}`."),
            Self::AnotherObject => "It has another id, so it is another object.",
            Self::RetriesInitialisation => "It has `initErrors`: its creation or last update failed, and is tried again.",
            Self::UnshownDrift => {
                "The refresh found a change that this file does not show. A preview leaves out what an event log has, \
                 and both mask secrets."
            }
            Self::SecretsUnchecked => {
                "Secrets that are masked or encrypted were not checked. Have Pulumi write both inputs with \
                 `--show-secrets`, or ignore the paths of these secrets."
            }
            Self::ConfigurationUnchecked => {
                "Its provider, its provisioners and what is behind its unknowns could not all be checked. Give two \
                 saved plans, or the whole `show -json` of both if their source files are in JSON. No plan has \
                 the files that `file` and `templatefile` read."
            }
            Self::ProviderChanged => "What its provider's settings are made of is not as approved, so it may be deployed elsewhere.",
            Self::WorkspaceChanged => "It was approved for another workspace.",
            Self::ProvisionersChanged => "Its provisioners are not those that were approved.",
            Self::UnknownChanged { field, cause } => {
                return write!(f, "`{field}` was approved as unknown, and {cause} is not as it was then.");
            }
            Self::Tainted => "It is tainted, so the next plan will replace it.",
            Self::DoneDifferently => "The later plan destroys another object than the approved one, or in another order.",
            Self::ForgetChanged => "The plans differ in whether the old object is destroyed or only forgotten.",
            Self::OtherObject => "The later plan acts on another object than the approved one.",
            Self::UnapprovedImport => "The later plan imports it, which was not approved.",
            Self::UnapprovedMove => "The later plan moves an object to this address, which was not approved.",
            Self::UnapprovedInvocation => "The later plan invokes it, which was not approved.",
            Self::PutOff => "The later plan defers this change.",
            Self::MarkChanged => "Whether it is sensitive is not as it was approved.",
            Self::NotRead => "Its values were not read, so they could not be verified.",
            Self::ResourceDeleted(name) => return write!(f, "{name} is deleted."),
            Self::MayBeDeleted { name, cause } => return write!(f, "{name} may be deleted: {cause}."),
            Self::Recreated { name, field, is_certain } => {
                let (name, verb) = (name.as_deref().unwrap_or("It"), if *is_certain { "is" } else { "may be" });
                return write!(f, "{name} {verb} replaced: `{field}` changes.");
            }
            Self::Missing => "It was planned, and is missing.",
            Self::StillThere => "It was planned to go, and is still there.",
            Self::ActionChanged { approved, later } => {
                return write!(f, "The approved action was {approved}, and the later plan's is {later}.");
            }
        })
    }
}
