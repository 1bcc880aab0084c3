//! The cty codec gives back what it was given.
#![cfg(feature = "cty")]

use std::sync::LazyLock;

use fastrand::Rng;
use rmp::encode as wire;
use rstest::rstest;
use serde_json::{Value as Json, json};
use setwise_formats::codec::cty::{decode, encode};
use setwise_model::{Builder, Schema, Value, ValueRef};

static NUMBER: LazyLock<Schema> =
    LazyLock::new(|| Schema::from_json_schema(&json!({"type": "number"})).unwrap());

fn dynamic(notation: &Json, content: &[u8]) -> Vec<u8> {
    let mut bytes = vec![0x92];
    wire::write_bin(&mut bytes, notation.to_string().as_bytes()).unwrap();
    [&bytes, content].concat()
}

#[rstest]
#[case::integer(b"\xcd\x01\xbb", "443")]
#[case::negative(b"\xd0\x80", "-128")]
#[case::past_a_signed_integer(b"\xcf\xff\xff\xff\xff\xff\xff\xff\xff", "18446744073709551615")]
#[case::binary_fraction(b"\xcb\x3f\xb9\x99\x99\x99\x99\x99\x9a", "0.1")]
#[case::decimal_fraction(b"\xa30.1", "0.1")]
#[case::many_digits(b"\xb60.10000000000000000001", "0.10000000000000000001")]
fn a_number_keeps_its_value_and_its_form(#[case] bytes: &[u8], #[case] digits: &str) {
    let value = decode(bytes, Some(NUMBER.view())).unwrap();
    assert_eq!(value.view().as_number().unwrap().as_str(), digits);
    assert_eq!(encode(value.view()).unwrap(), bytes);
}

#[test]
fn a_tuple_tells_its_numbers_from_its_strings() {
    let bytes = dynamic(&json!(["tuple", ["number", "string"]]), b"\x92\xa30.1\xa30.1");
    assert_eq!(decode(&bytes, None).unwrap().to_string(), r#"[0.1,"0.1"]"#);
}

#[test]
fn a_value_that_was_never_decoded_is_written_exactly() {
    let value: Value = r#"{"a":[1.0,0.1,null,true]}"#.parse().unwrap();
    assert_eq!(encode(value.view()).unwrap(), b"\x81\xa1a\x94\x01\xa30.1\xc0\xc3");
}

#[test]
fn an_edited_number_is_not_written_as_the_old_one() {
    let old = decode(b"\xa30.1", Some(NUMBER.view())).unwrap();
    let mut builder = Builder::new();
    builder.marks_of(old.view()).number("0.2");
    assert_eq!(encode(builder.finish().unwrap().view()).unwrap(), b"\xa30.2");
}

#[test]
fn an_edit_inside_a_dynamic_value_adapts_only_that_part_of_its_type() {
    let notation = |n: &str| json!(["object", {"l": ["set", "string"], "n": n}]);
    let old = decode(&dynamic(&notation("string"), b"\x82\xa1l\x91\xa1x\xa1n\xa1y"), None).unwrap();
    let mut builder = Builder::new();
    builder.map(old.view(), |builder, member| match member.key() {
        "n" => builder.number("7"),
        _ => builder.value(member),
    });
    let expected = dynamic(&notation("number"), b"\x82\xa1l\x91\xa1x\xa1n\x07");
    assert_eq!(encode(builder.finish().unwrap().view()).unwrap(), expected);
}

#[test]
fn a_sealed_secret_has_no_form() {
    let mut builder = Builder::new();
    builder.sealed("v1:abc");
    assert!(encode(builder.finish().unwrap().view()).is_err());
}

#[rstest]
#[case::empty(b"".to_vec())]
#[case::trailing_bytes(b"\xc0\xc0".to_vec())]
#[case::truncated(b"\x92\x01".to_vec())]
#[case::key_that_is_no_string(b"\x81\x01\x01".to_vec())]
#[case::duplicate_key(b"\x82\xa1a\x01\xa1a\x02".to_vec())]
#[case::infinity(b"\xcb\x7f\xf0\0\0\0\0\0\0".to_vec())]
#[case::unknown_type(dynamic(&json!("capsule"), b"\xc0"))]
#[case::two_types(dynamic(&json!("dynamic"), &dynamic(&json!("bool"), b"\xc3")))]
#[case::too_deep([vec![0x91; 100_000], vec![0xc0]].concat())]
fn damaged_bytes_are_refused(#[case] bytes: Vec<u8>) {
    assert!(decode(&bytes, None).is_err());
}

fn random_type(rng: &mut Rng, depth: u32) -> Json {
    let inner = |rng: &mut Rng| match rng.u8(..6) {
        0 => json!("dynamic"),
        _ => random_type(rng, depth - 1),
    };
    match rng.u8(..if depth == 0 { 3 } else { 8 }) {
        0 => json!("string"),
        1 => json!("number"),
        2 => json!("bool"),
        3 => json!(["list", inner(rng)]),
        4 => json!(["set", inner(rng)]),
        5 => json!(["map", inner(rng)]),
        6 => json!(["tuple", (0..rng.u8(..4)).map(|_| inner(rng)).collect::<Json>()]),
        _ => json!(["object", (0..rng.u8(..4)).map(|n| (format!("f{n}"), inner(rng))).collect::<Json>()]),
    }
}

/// Writes a value of the type as cty would.
fn write_random(rng: &mut Rng, of_type: &Json, depth: u32, out: &mut Vec<u8>) {
    match rng.u8(..16) {
        0 => return out.push(0xc0),
        1 => return out.extend(b"\xd4\x00\x00"),
        2 => return out.extend(b"\xc7\x08\x0c\x82\x01\xc2\x02\xa3arn"),
        _ => {}
    }
    match of_type.as_str().or(of_type[0].as_str()).unwrap() {
        "dynamic" => {
            let carried = random_type(rng, depth);
            out.extend(dynamic(&carried, b""));
            write_random(rng, &carried, depth.saturating_sub(1), out);
        }
        "string" => {
            wire::write_str(out, &["", "0.1", "é", "long "][rng.usize(..4)].repeat(rng.usize(1..80))).unwrap()
        }
        "bool" => wire::write_bool(out, rng.bool()).unwrap(),
        "number" => match rng.u8(..3) {
            0 => _ = wire::write_sint(out, rng.i64(..) >> rng.u32(..64)).unwrap(),
            1 => wire::write_f64(out, rng.f64()).unwrap(),
            _ => wire::write_str(out, &format!("{}.{}", rng.i128(..), rng.u64(..))).unwrap(),
        },
        "tuple" => {
            let elements = of_type[1].as_array().unwrap();
            wire::write_array_len(out, elements.len() as u32).unwrap();
            for element in elements {
                write_random(rng, element, depth, out);
            }
        }
        "object" => {
            let fields = of_type[1].as_object().unwrap();
            wire::write_map_len(out, fields.len() as u32).unwrap();
            for (name, field) in fields {
                wire::write_str(out, name).unwrap();
                write_random(rng, field, depth, out);
            }
        }
        "map" => {
            let length = rng.u32(..3);
            wire::write_map_len(out, length).unwrap();
            for index in 0..length {
                wire::write_str(out, &format!("k{index}")).unwrap();
                write_random(rng, &of_type[1], depth, out);
            }
        }
        _ => {
            let length = rng.u32(..3);
            wire::write_array_len(out, length).unwrap();
            for _ in 0..length {
                write_random(rng, &of_type[1], depth, out);
            }
        }
    }
}

fn random_bytes(rng: &mut Rng) -> Vec<u8> {
    let mut bytes = Vec::new();
    write_random(rng, &json!("dynamic"), 3, &mut bytes);
    bytes
}

#[test]
fn every_value_comes_back_byte_for_byte_also_from_a_copy() {
    let mut with_unknowns = 0;
    for seed in 0..3_000 {
        let bytes = random_bytes(&mut Rng::with_seed(seed));
        let value = decode(&bytes, None).unwrap();
        let mut copy = Builder::new();
        copy.value(value.view());
        assert_eq!(encode(copy.finish().unwrap().view()).unwrap(), bytes, "seed {seed}");
        with_unknowns += usize::from(value.view().contains_unknown());
    }
    assert!(with_unknowns > 500);
}

/// Copies `value`, with `graft` in the place of some of its parts.
fn write_grafted(builder: &mut Builder, value: ValueRef<'_>, graft: ValueRef<'_>, rng: &mut Rng) {
    builder.map(value, |builder, child| match rng.u8(..4) {
        0 => builder.value(graft),
        _ => write_grafted(builder, child, graft, rng),
    });
}

#[test]
fn a_dynamic_value_with_parts_of_another_reads_back_the_same() {
    let mut edited_values = 0;
    for seed in 0..3_000 {
        let rng = &mut Rng::with_seed(seed);
        let [value, donor] = [(); 2].map(|()| decode(&random_bytes(rng), None).unwrap());
        let graft = rng.choice(donor.view().descendants()).unwrap();
        let mut builder = Builder::new();
        write_grafted(&mut builder, value.view(), graft, rng);
        let edited = builder.finish().unwrap();
        assert_eq!(decode(&encode(edited.view()).unwrap(), None).unwrap(), edited, "seed {seed}");
        edited_values += usize::from(edited != value);
    }
    assert!(edited_values > 300);
}
