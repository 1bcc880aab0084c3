#!/usr/bin/env bash
# Compiles the examples and the README programs of the last release against today's crates, and runs their tests.
set -euo pipefail
cd "$(dirname "$0")/.."

released=aeaec5e

package=target/released
rm -rf $package
mkdir -p $package/src $package/examples

# With the workspace's versions and profiles, most of what it has built already serves again.
cp Cargo.lock $package
{
  cat << 'END'
[workspace]

[package]
name = "released"
edition = "2024"

[dependencies]
serde_json = "1"
setwise-api = { path = "../../crates/api", features = ["parallel"] }
setwise-diff = { path = "../../crates/diff", features = ["parallel"] }
setwise-formats = { path = "../../crates/formats", features = ["catalogue", "cty", "saved-plan", "yaml"] }
setwise-ignore = { path = "../../crates/ignore", features = ["config", "jsonpath", "serde", "yaml"] }
setwise-model = { path = "../../crates/model", features = ["catalogue", "providers", "schemars"] }
setwise-paths = { path = "../../crates/paths" }
setwise-proxy = { path = "../../crates/proxy" }
setwise-report = { path = "../../crates/report" }
tempfile = "3"

END
  sed -n '/^\[profile\./,$p' Cargo.toml
} > $package/Cargo.toml

files=$(git ls-tree -r --name-only $released crates)
for file in $(grep -E '^crates/[^/]+/examples/[^/]+\.rs$' <<< "$files"); do
  git show "$released:$file" > "$package/examples/$(basename "$file")"
done
for file in $(grep -E '^crates/[^/]+/README\.md$' <<< "$files"); do
  crate=$(basename "$(dirname "$file")")
  git show "$released:$file" > "$package/src/$crate.md"
  printf '#[doc = include_str!("%s.md")]\npub mod %s_readme {}\n' "$crate" "$crate" >> $package/src/lib.rs
done

# The items that the released docs name in their prose, and in no program.
cat >> $package/src/lib.rs << 'END'
#[allow(unused_imports)]
pub fn named_in_prose() {
    use setwise_diff::{Reason, Review};
    use setwise_formats::codec::cty;
    use setwise_paths::{Cursor, Matcher, Segment};

    let _ = (setwise_api::ignore, setwise_api::verify, setwise_api::Error::kind, setwise_api::Warning::kind);
    let _ = setwise_api::Verdict::Incomplete;
    let _ = (setwise_diff::verify, setwise_diff::Position::align, setwise_diff::Options::yaml_reader);
    let _ = (setwise_formats::Reader::read_as, setwise_formats::codec::yaml::edit);
    let _ = (setwise_ignore::config_schema, setwise_report::report_schema, setwise_model::Schema::of::<u8>);
}
END

cargo test --manifest-path $package/Cargo.toml --target-dir target --examples
cargo test --manifest-path $package/Cargo.toml --target-dir target --doc
