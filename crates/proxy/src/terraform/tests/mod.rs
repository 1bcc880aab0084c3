pub(super) mod editing;
mod whole;
