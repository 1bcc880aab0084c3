//! An edited YAML text holds the wanted value, and is the same text outside what changed.
#![cfg(feature = "yaml")]

use std::ops::Range;

use fastrand::Rng;
use rstest::rstest;
use serde_json::{Value as Json, json};
use setwise_formats::codec::yaml;
use setwise_formats::{Document, Format, Input, Reader, Syntax};
use setwise_model::{Schemas, Value};

fn document(text: &str) -> Document {
    match Reader::new(&Schemas::new()).read_as(Format::Yaml, text.as_bytes()) {
        Ok(Input::Document(document)) => document,
        other => panic!("{text}\nis read as {other:?}"),
    }
}

#[rstest]
#[case::aligned("# top\na:    1   # one\n\nbb:   2\n", "# top\na:    5   # one\n\nbb:   2\n")]
#[case::quotes_stay("a: 'x'\nb: \"y\"\nc: z\n", "a: 'it''s'\nb: \"w\"\nc: \"true\"\n")]
#[case::quotes_that_matter("a: \"no\"\nb: 0644\n", "a: no\nb: \"0644\"\n")]
#[case::spellings_stay("a: 0x1F\nb: ~\nc: !!str 1\nd: 1\n", "a: 0x1F\nb: ~\nc: !!str 1\nd: 2\n")]
#[case::left_out_value("a: # none\nb:\n", "a: 1 # none\nb: 2\n")]
#[case::scalar_to_block("a: 1 # one\nb: 2\n", "a: # one\n  c:\n    - 1\nb: 2\n")]
#[case::block_to_scalar("a: # one\n  c: 1\n# b\nb: 2\n", "a: 1 # one\n# b\nb: 2\n")]
#[case::emptied("a:\n- 1\nb: 2\n", "a: []\nb: 2\n")]
#[case::block_scalar("a: | # sh\n  # x\n  y\n\nb: 2\n", "a: |- # sh\n  z\n  w\n\nb: 2\n")]
#[case::after_kept_blank_lines("a: |+\n  x\n\n", "a: |+\n  x\n\nb: 1\n")]
#[case::above_an_indented_comment("a: 1\n    # c\n", "a: \"x\\ny\"\n    # c\n")]
#[case::member_added("a:\n    b: 1 # b\n\nc: 2\n", "a:\n    b: 1 # b\n    d: 3\n\nc: 2\n")]
#[case::first_member_removed("- a: 1\n  b: 2\n", "- b: 2\n")]
#[case::first_member_above_a_comment("- a: 1\n  # b\n  b: 2\n", "-\n  # b\n  b: 2\n")]
#[case::elements("a:\n- x # x\n- z\n- w # w\n", "a:\n- v\n- x # x\n- w # w\n- u\n")]
#[case::nested_front("- - b # b\n", "- - a\n  - b # b\n")]
#[case::flow_replaced("a: { b: 1,  c: [x, z] } # c\n", "a: { b: 2,  c: [x, \"a,b\"] } # c\n")]
#[case::flow_removed("a: [ 1, 2, 3, 4, 5 ]\n", "a: [ 2, 4 ]\n")]
#[case::flow_added("a: [2]\nb: {c: 1}\n", "a: [1, 2, 3]\nb: {c: 1, d: [1]}\n")]
#[case::flow_in_lines("a: [\n  1, # one\n  2 # two\n]\n", "a: [\n  1, # one\n  2, # two\n  3\n]\n")]
#[case::flow_with_a_last_comma("a: [\n  1,\n  2,\n  3,\n]\n", "a: [\n  1,\n  2,\n]\n")]
#[case::flow_without_values("{a, b: , c: [d: 1]}\n", "{a: 1, b: 2 , c: [d: 3]}\n")]
#[case::tags("a: !If [c, x, z] # if\nb: !Ref x\n", "a: !If [c, x, w] # if\nb: !GetAtt x.Arn\n")]
#[case::anchor_and_alias_agree("a: &x\n  b: 1\nc: *x\n", "a: &x\n  b: 2\nc: *x\n")]
#[case::only_the_anchor("a: &x 1\nc: *x # c\n", "a: &x 2\nc: 1 # c\n")]
#[case::only_the_alias("a: &x {b: 1}\nc: *x # c\nd: *x\n", "a: &x {b: 1}\nc: # c\n  b: 2\nd: *x\n")]
#[case::anchor_removed("a: &x 1\nc: *x\n", "c: 1\n")]
#[case::merge_overridden("a: &x {b: 1, c: 1}\nd:\n  <<: *x\n", "a: &x {b: 1, c: 1}\nd:\n  <<: *x\n  b: 2\n")]
#[case::merged_source("a: &x {b: 1}\nd:\n  <<: [*x]\n", "a: &x {b: 2}\nd:\n  <<: [*x]\n  b: 1\n")]
#[case::merged_key_removed(
    "a: &x {b: 1, c: 1}\nd:\n  <<: *x\n  e: 1\n",
    "a: &x {b: 1, c: 1}\nd:\n  e: 1\n  c: 1\n"
)]
#[case::merge_in_place("a:\n  <<: &x\n    b: 1\n  c: 1\nd: *x\n", "a:\n  <<: &x\n    b: 1\n  c: 2\nd: *x\n")]
#[case::explicit_key("? a\n: 1\n? b\n", "? a\n: 2\n? b\n: 3\n")]
#[case::markers(
    "%YAML 1.2\n--- # a\na: 1\n...\n---\n---\nb: 1\n",
    "%YAML 1.2\n--- # a\na: 1\n...\n---\n---\nb: 2\n"
)]
#[case::document_added("a: 1 # a\n---\nb: 1\n", "c: 1\n---\na: 1 # a\n---\nb: 1\n---\nd: 1\n")]
#[case::document_removed("a: 1\n---\nb: 1\n--- # c\nc: 1\n", "a: 1\n--- # c\nc: 1\n")]
#[case::wide_characters("é: 日本 # ü\nv: [ü, 1]\n", "é: 日本 # ü\nv: [ü, 2]\n")]
fn only_what_changes_is_written(
    #[case] text: &str,
    #[case] expected: &str,
    #[values("\n", "\r\n")] ending: &str,
) {
    let [text, expected] = [text, expected].map(|text| text.replace('\n', ending));
    let original = document(&text);
    let written = original.write(document(&expected).value(), Syntax::Yaml, None).unwrap();
    assert_eq!(written, expected);
    assert!(!original.loses_comments_in(&written));
}

#[test]
fn only_a_document_gets_a_final_line_break() {
    let wanted = yaml::decode("a: 1").unwrap();
    assert_eq!(yaml::edit("a: 2\nb: 3", wanted.view(), None).unwrap(), "a: 1");
    assert_eq!(document("a: 2\nb: 3").write(&wanted, Syntax::Yaml, None).unwrap(), "a: 1\n");
}

#[test]
fn a_value_is_spelled_as_in_the_other_text() {
    let other = "a:\n    mode: 0x1F\n    args:\n    - 'x'\n";
    let edited = yaml::edit("a:\n  mode: 1\n", yaml::decode(other).unwrap().view(), Some(other));
    assert_eq!(edited.unwrap(), "a:\n  mode: 0x1F\n  args:\n  - 'x'\n");
}

#[rstest]
#[case("a: 1 # c\n", true)]
#[case("a: [1,\t# c\n  2]\n", true)]
#[case("a: | # c\n  x\n", true)]
#[case("a: 1\n---\n# c\n", true)]
#[case("a: 'x # y'\nb: c#d\n", false)]
#[case("a: |\n  # x\n", false)]
fn a_hash_in_a_string_is_no_comment(#[case] text: &str, #[case] has_comments: bool) {
    let document = document(text);
    assert_eq!(document.loses_comments_in(""), has_comments);
    let json = document.write(document.value(), Syntax::Json, None).unwrap();
    assert_eq!(document.loses_comments_in(&json), has_comments);
}

#[test]
fn the_comment_of_a_removed_member_goes_with_it() {
    let original = document("a: 1 # why\nb: 2 # why\n");
    let written = original.write(&yaml::decode("b: 2").unwrap(), Syntax::Yaml, None).unwrap();
    assert_eq!(written, "b: 2 # why\n");
    assert!(original.loses_comments_in(&written));
}

/// A member or element of a generated text.
struct Place {
    pointer: String,
    range: Range<usize>,
}

/// Writes YAML in every layout, and notes where it puts each entry. No two elements are equal.
struct Generator {
    rng: Rng,
    text: String,
    ending: &'static str,
    places: Vec<Place>,
    count: usize,
    anchors: Vec<String>,
    has_aliases: bool,
}

impl Generator {
    fn unique(&mut self, prefix: &str) -> String {
        self.count += 1;
        format!("{prefix}{}", self.count)
    }

    /// Ends the line, at times with a comment or with lines that say nothing, and indents the next.
    fn new_line(&mut self, indent: usize) {
        let is_after_block_scalar = self.text.ends_with("last line");
        if !is_after_block_scalar && self.rng.u8(..4) == 0 {
            let comment = self.unique("  # é");
            self.text += &comment;
        }
        self.text += self.ending;
        match self.rng.u8(..8) {
            0 => self.text += self.ending,
            1 => self.text = format!("{}{}# a: [line{}", self.text, " ".repeat(indent), self.ending),
            _ => {}
        }
        self.text += &" ".repeat(indent);
    }

    fn scalar(&mut self) {
        let forms = ["N", "0xN", "word N", "'it''s # N'", "\"\\\"N\\n\"", "!Ref xN", "日本N", "!!str N"];
        let form = forms[self.rng.usize(..forms.len())];
        let number = self.unique("");
        self.text += &form.replace('N', &number);
    }

    fn flow(&mut self, pointer: &str, indent: usize, depth: usize) {
        if depth == 0 || self.rng.bool() {
            return self.scalar();
        }
        let (is_map, in_lines) = (self.rng.bool(), self.rng.u8(..3) == 0);
        self.text += if is_map { "{" } else { "[" };
        let length = self.rng.usize(1..4);
        for index in 0..length {
            if in_lines {
                self.new_line(indent + 2);
            } else if self.rng.bool() {
                self.text += " ";
            }
            let start = self.text.len();
            let name = if is_map { self.unique("k") } else { index.to_string() };
            if is_map {
                self.text += &format!("{name}: ");
            }
            let pointer = format!("{pointer}/{name}");
            self.flow(&pointer, indent + 2, depth - 1);
            self.places.push(Place { pointer, range: start..self.text.len() });
            if index + 1 < length || self.rng.u8(..4) == 0 {
                self.text += ",";
            }
        }
        if in_lines {
            self.new_line(indent + 1);
        }
        self.text += if is_map { "}" } else { "]" };
    }

    fn block(&mut self, pointer: &str, is_map: bool, indent: usize, depth: usize) {
        for index in 0..self.rng.usize(1..4) {
            if index > 0 {
                self.new_line(indent);
            }
            let start = self.text.len();
            let name = if is_map { self.unique("k") } else { index.to_string() };
            self.text += &if is_map { format!("{name}:") } else { "-".to_owned() };
            let pointer = format!("{pointer}/{name}");
            self.block_value(&pointer, is_map, indent, depth);
            self.places.push(Place { pointer, range: start..self.text.len() });
        }
    }

    fn block_value(&mut self, pointer: &str, follows_key: bool, indent: usize, depth: usize) {
        if follows_key && !self.anchors.is_empty() && self.rng.u8(..6) == 0 {
            self.has_aliases = true;
            self.text += &format!(" *{}", self.anchors[self.rng.usize(..self.anchors.len())]);
            return;
        }
        let anchor = (self.rng.u8(..10) == 0).then(|| self.unique("a"));
        if let Some(anchor) = &anchor {
            self.text += &format!(" &{anchor}");
        }
        let is_map = self.rng.bool();
        match self.rng.u8(..if depth == 0 { 4 } else { 9 }) {
            0 if follows_key => {}
            1 => {
                let (header, line) = (["|", ">-"][self.rng.usize(..2)], self.unique("# line "));
                let margin = format!("{}{}", self.ending, " ".repeat(indent + 6));
                self.text += &format!(" {header}{margin}{line}{margin}last line");
            }
            0..4 => {
                self.text += " ";
                self.flow(pointer, indent, 2);
            }
            _ if !follows_key && anchor.is_none() => {
                self.text += " ";
                self.block(pointer, is_map, indent + 2, depth - 1);
            }
            _ => {
                let inner = indent + self.rng.usize(usize::from(is_map || !follows_key)..5);
                self.new_line(inner);
                self.block(pointer, is_map, inner, depth - 1);
            }
        }
        self.anchors.extend(anchor);
    }

    fn stream(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let (ending, documents) = (["\n", "\r\n"][rng.usize(..2)], rng.usize(1..4));
        let (text, places, anchors) = Default::default();
        let mut generator = Self { rng, text, ending, places, count: 0, anchors, has_aliases: false };
        for index in 0..documents {
            if index > 0 || generator.rng.bool() {
                generator.text += "---";
                generator.new_line(0);
            }
            generator.anchors.clear();
            generator.block(&if documents > 1 { format!("/{index}") } else { String::new() }, true, 0, 3);
            generator.new_line(0);
        }
        generator
    }
}

fn new_value(rng: &mut Rng) -> Json {
    let values = [
        json!(null),
        json!(-7),
        json!("no"),
        json!("a: b, # c"),
        json!("two\nlines\n"),
        json!([]),
        json!(["x", {"y": "one\ntwo"}]),
        json!({"on": [[true]], "x": {}}),
    ];
    values[rng.usize(..values.len())].clone()
}

/// Replaces or removes the entry at the pointer, or adds one beside it.
fn change(rng: &mut Rng, json: &mut Json, pointer: &str) {
    let (parent, name) = pointer.rsplit_once('/').unwrap();
    let value = new_value(rng);
    match (rng.u8(..3), json.pointer_mut(parent).unwrap()) {
        (0, Json::Object(members)) if members.len() > 1 => drop(members.remove(name)),
        (0, Json::Array(elements)) if elements.len() > 1 => drop(elements.remove(name.parse().unwrap())),
        (1, Json::Object(members)) => drop(members.insert("new".to_owned(), value)),
        (1, Json::Array(elements)) => elements.insert(rng.usize(..=elements.len()), value),
        _ => *json.pointer_mut(pointer).unwrap() = value,
    }
}

#[test]
fn an_edit_leaves_every_other_entry_as_it_is() {
    for seed in 0..1_000 {
        let Generator { mut rng, text, places, has_aliases, .. } = Generator::stream(seed);
        let original = document(&text);
        let mut wanted = Json::from(original.value());
        let target = &places[rng.usize(..places.len())];
        change(&mut rng, &mut wanted, &target.pointer);

        let edited = yaml::edit(&text, Value::try_from(wanted.clone()).unwrap().view(), None);
        let edited = edited.unwrap_or_else(|| panic!("seed {seed}: {wanted} cannot be written into\n{text}"));
        let context = format!("seed {seed}, at {}:\n{text}\nbecame\n{edited}", target.pointer);
        assert_eq!(Json::from(document(&edited).value()), wanted, "{context}");
        if text.contains('\r') {
            assert_eq!(edited.matches('\n').count(), edited.matches("\r\n").count(), "{context}");
        }
        for other in &places {
            let is_apart = other.range.end <= target.range.start || target.range.end <= other.range.start;
            let own_text = &text[other.range.clone()];
            if is_apart && !own_text.contains('*') {
                assert!(edited.contains(own_text), "{own_text} is lost, {context}");
            }
        }
        if has_aliases {
            continue;
        }
        let parent = target.pointer.rsplit_once('/').unwrap().0;
        if let Some(parent) = places.iter().find(|place| place.pointer == parent) {
            assert!(edited.starts_with(&text[..parent.range.start]), "{context}");
            let next_line = text[parent.range.end..].split_once('\n').unwrap().1;
            assert!(edited.ends_with(next_line), "{context}");
        }
        let own_lines = &text[target.range.start..];
        let own_lines =
            &own_lines[..target.range.len() + own_lines[target.range.len()..].find('\n').unwrap()];
        assert!(own_lines.contains('#') || !original.loses_comments_in(&edited), "{context}");
    }
}

#[test]
fn many_edits_at_once_give_the_wanted_value() {
    for seed in 0..300 {
        let Generator { mut rng, text, places, .. } = Generator::stream(seed);
        let mut wanted = Json::from(document(&text).value());
        for _ in 0..5 {
            let pointer = &places[rng.usize(..places.len())].pointer;
            if wanted.pointer(pointer).is_some() {
                change(&mut rng, &mut wanted, pointer);
            }
        }
        let edited = yaml::edit(&text, Value::try_from(wanted.clone()).unwrap().view(), None);
        let edited = edited.unwrap_or_else(|| panic!("seed {seed}: {wanted} cannot be written into\n{text}"));
        assert_eq!(Json::from(document(&edited).value()), wanted, "seed {seed}");
    }
}
