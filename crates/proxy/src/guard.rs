//! A file with which a stack refuses the bare engine.

/// The variable that a guarded stack requires, as the environment gives it.
#[cfg(runs_engines)]
pub(crate) const VARIABLE: &str = "TF_VAR_setwise";
#[cfg(runs_engines)]
pub(crate) const VALUE: &str = "this command runs through setwise";

/// A Terraform file that fails every plan and apply which does not come through a [`Run`](crate::Run) that
/// [satisfies it](crate::Run::satisfy_guard). It needs Terraform 1.10 or OpenTofu 1.11.
///
/// The engine's error quotes the variable's first line, so the advice stands there.
pub const GUARD: &str = r#"# The bare engine would undo what the rules in setwise.toml keep, so this stack refuses it.
# `setwise run` sets this variable. Give it no default and no value: the engine skips a
# validation under -target, and a saved plan holds no ephemeral value.
variable "setwise" { # Put `setwise run --` before your command.
  description = "This stack is deployed through setwise. Press Ctrl-C, and put `setwise run --` before your command."
  type        = string
  ephemeral   = true

  validation {
    condition     = var.setwise == "this command runs through setwise"
    error_message = "This stack is deployed through setwise. Put `setwise run --` before your command."
  }
}
"#;
