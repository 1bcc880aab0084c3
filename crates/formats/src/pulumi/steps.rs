//! One step of a preview or a run, and the change that it makes.

use std::collections::HashSet;

use setwise_model::{Action, Claim, ResourceChange, ValueRef};

use super::resource::{Properties, has_members, named, record, with_marks_of, with_schema};
use super::stack_outputs;
use crate::context::Context;
use crate::error::{ReadError, plain};
use crate::fields::{is_true, present, required_text, text};

/// Previews and events name the two states and the two lists of properties differently.
pub(super) struct FieldNames {
    pub(super) old: &'static str,
    pub(super) new: &'static str,
    pub(super) differing: &'static str,
    pub(super) forcing: &'static str,
}

#[derive(Clone, Copy)]
pub(super) struct Step<'v> {
    pub(super) op: &'v str,
    pub(super) urn: &'v str,
    pub(super) old: Option<ValueRef<'v>>,
    pub(super) new: Option<ValueRef<'v>>,
    detailed_diff: Option<ValueRef<'v>>,
    /// The top-level properties that differ, and those that force a replacement.
    differing: Option<ValueRef<'v>>,
    forcing: Option<ValueRef<'v>>,
    pub(super) is_refresh: bool,
    /// Whether the new state is the step's result, and not what the program asked for.
    pub(super) has_final_outputs: bool,
}

impl<'v> Step<'v> {
    pub(super) fn new(entry: ValueRef<'v>, names: &FieldNames) -> Result<Self, ReadError> {
        let op = required_text(entry, "op")?;
        Ok(Self {
            op,
            urn: required_text(entry, "urn")?,
            old: present(entry, names.old),
            new: present(entry, names.new),
            detailed_diff: entry.get("detailedDiff"),
            differing: entry.get(names.differing),
            forcing: entry.get(names.forcing),
            is_refresh: op == "refresh",
            has_final_outputs: false,
        })
    }

    pub(super) fn is_stack(&self) -> bool {
        named(self.urn).is_pulumi_stack()
    }

    /// Whether the step only sets a provider up, and has no resource.
    pub(super) fn is_internal(&self) -> bool {
        self.op == "extend-parameterize" && self.old.is_none() && self.new.is_none()
    }

    /// Whether a provider manages the resource. Otherwise it is a component.
    pub(super) fn is_custom(&self) -> bool {
        self.new.or(self.old).is_some_and(|state| is_true(state, "custom"))
    }

    /// The URN before the step. It is another one where an alias matched.
    pub(super) fn old_urn(&self) -> &'v str {
        self.old.and_then(|state| text(state, "urn")).filter(|urn| !urn.is_empty()).unwrap_or(self.urn)
    }

    pub(super) fn old_id(&self) -> &'v str {
        self.old.and_then(|state| text(state, "id")).unwrap_or_default()
    }

    pub(super) fn action(&self) -> Result<Action, ReadError> {
        Ok(match self.op {
            "same" | "import" | "refresh" => Action::NoOp,
            "create" => Action::Create,
            "update" => Action::Update,
            "delete" | "delete-replaced" => Action::Delete,
            "replace" | "create-replacement" | "import-replacement" | "read-replacement" => Action::Replace,
            "read" => Action::Read,
            "discard" | "discard-replaced" | "remove-pending-replace" => Action::Forget,
            op => {
                let cause = format!("the op `{}` is not known; upgrade setwise", plain(op));
                return Err(ReadError::unsupported(cause));
            }
        })
    }

    /// With no detailed diff, the provider may still name top-level properties.
    fn claims(&self) -> Vec<Claim> {
        let mut claims = Vec::new();
        for entry in self.detailed_diff.into_iter().flat_map(ValueRef::children) {
            let kind = text(entry, "kind").or(text(entry, "diffKind")).unwrap_or_default();
            claims.push(claim(entry.key(), kind));
        }
        if claims.is_empty() {
            let mut seen = HashSet::new();
            for name in strings(self.differing).chain(strings(self.forcing)) {
                if seen.insert(name) {
                    claims.push(claim(name, ""));
                }
            }
        }
        claims
    }

    pub(super) fn change(&self, context: Context<'_>) -> Result<ResourceChange, ReadError> {
        let mut change = ResourceChange::new(with_schema(self.urn, context), self.action()?, None, None);
        let awaits_deletion = self.old.is_some_and(|state| is_true(state, "delete"));
        if self.op == "delete-replaced" || awaits_deletion && (self.is_refresh || self.new.is_none()) {
            change.resource.deposed = Some(self.old_id().to_owned());
        }
        self.read_values(&mut change)?;
        change.pulumi.old_record = self.old.map(record);
        change.resource.record = self.new.or(self.old).map(record);
        if self.old_urn() != self.urn {
            change.previous_address = Some(self.old_urn().to_owned());
        }
        if change.action == Action::Replace {
            change.forgets_old = change.pulumi.old_record.as_ref().is_some_and(|old| old.is_retained);
            if self.old.is_some_and(|state| is_true(state, "taint")) {
                change.reason = Some("replace_because_tainted".to_owned());
            }
        }
        change.imported = self.op.starts_with("import");
        change.pulumi.claims = self.claims();
        change.replace_paths = strings(self.forcing).map(|name| vec![name.to_owned()]).collect();
        change.pulumi.ignore_changes =
            strings(self.new.and_then(|state| state.get("ignoreChanges"))).map(str::to_owned).collect();
        Ok(change)
    }

    /// A planned step compares inputs. A refresh compares outputs, and so does the stack, which has no inputs.
    fn read_values(&self, change: &mut ResourceChange) -> Result<(), ReadError> {
        let old = Properties::of(self.old)?;
        let mut new = Properties::of(self.new)?;
        new.inputs = with_marks_of(new.inputs, &old.outputs)?;
        let is_stack = self.is_stack();
        if is_stack && !self.is_refresh {
            new.outputs = stack_outputs::complete(new.outputs, &old.outputs)?;
        }
        let has_states = self.old.is_some() && self.new.is_some();
        let outputs_differ = has_states && old.outputs != new.outputs;
        let tells_outputs = self.has_final_outputs && (self.is_refresh || is_stack && self.op == "same");
        if self.is_refresh && self.has_final_outputs && self.new.is_none() {
            change.action = Action::Delete;
        } else if outputs_differ && tells_outputs {
            change.action = Action::Update;
            change.pulumi.compares_outputs = true;
        } else if matches!(change.action, Action::Update | Action::Replace) && !has_states {
            let cause = format!("the op is {}, but the old or the new state is missing", self.op);
            return Err(ReadError::malformed(cause));
        } else if self.is_refresh {
            change.pulumi.compares_outputs = outputs_differ || old.inputs == new.inputs;
            // With `--run-program`, the engine calls it an update when it passes over a component or a provider.
            let is_read = self.is_custom() && !change.resource.type_name.starts_with("pulumi:providers:");
            if !is_read && !outputs_differ && old.inputs == new.inputs && change.action == Action::Update {
                change.action = Action::NoOp;
            }
        }

        let (before, after) = if !change.pulumi.compares_outputs {
            if has_members(old.outputs.view()) && !self.is_refresh {
                change.pulumi.old_outputs = Some(old.outputs);
            }
            (old.inputs, new.inputs)
        } else if self.has_final_outputs {
            (old.outputs, new.outputs)
        } else {
            (old.outputs.clone(), old.outputs)
        };
        if self.old.is_some() {
            change.before = Some(before);
        }
        if self.new.is_some() {
            change.after = Some(after);
        }
        Ok(())
    }
}

fn claim(path: &str, kind: &str) -> Claim {
    let mut claim = Claim::default();
    claim.path = path.to_owned();
    claim.deletes = kind.starts_with("delete");
    claim.replaces = kind.ends_with("-replace");
    claim
}

fn strings<'v>(list: Option<ValueRef<'v>>) -> impl Iterator<Item = &'v str> {
    list.into_iter().flat_map(ValueRef::children).filter_map(ValueRef::as_str)
}
