//! Seeded CloudFront distributions: sets within sets, an ordered list, a map, and blocks.

use fastrand::Rng;
use serde_json::{Value as Json, json};

pub(crate) const TYPE: &str = "aws_cloudfront_distribution";
pub(crate) const SEEDS: std::ops::Range<u64> = 0..150;
const SETS: [&str; 5] = ["origin", "custom_header", "aliases", "origin_ssl_protocols", "allowed_methods"];

fn some(rng: &mut Rng, words: &[&str]) -> Json {
    words.iter().filter(|_| rng.bool()).copied().collect()
}

fn many(rng: &mut Rng, most: usize, mut make: impl FnMut(&mut Rng, usize) -> Json) -> Json {
    (0..rng.usize(..=most)).map(|number| make(rng, number)).collect()
}

/// Unless `has_keys`, names repeat, and so do whole elements.
pub(crate) fn distribution(rng: &mut Rng, has_keys: bool) -> Json {
    let name = |rng: &mut Rng, number: usize| format!("n{}", if has_keys { number } else { rng.usize(..2) });
    let origin = |rng: &mut Rng, number| {
        json!({
            "origin_id": name(rng, number), "domain_name": format!("h{}.example.com", rng.u8(..4)), "connection_timeout": rng.u8(1..3),
            "origin_access_control_id": null, "origin_shield": [],
            "custom_header": many(rng, 3, |rng, number| json!({"name": name(rng, number), "value": format!("v{}", rng.u8(..3))})),
            "custom_origin_config": many(rng, 1, |rng, _| json!({"http_port": 80, "origin_ssl_protocols": some(rng, &["TLSv1.1", "TLSv1.2"])})),
        })
    };
    let behavior = |rng: &mut Rng, number| json!({"path_pattern": name(rng, number), "allowed_methods": some(rng, &["GET", "PUT"]), "compress": true});
    let most = if rng.u8(..10) == 0 { 60 } else { 5 };
    json!({
        "aliases": some(rng, &["a.example", "b.example", "c.example"]), "comment": null, "logging_config": [],
        "origin": many(rng, most, origin), "ordered_cache_behavior": many(rng, 4, behavior), "tags": {"a/b": "1", "*": "2"},
    })
}

fn visit(json: &mut Json, each: &mut impl FnMut(&str, &mut Json)) {
    match json {
        Json::Array(items) => items.iter_mut().for_each(|item| visit(item, each)),
        Json::Object(members) => members.iter_mut().for_each(|(key, member)| {
            each(key, member);
            visit(member, each);
        }),
        _ => {}
    }
}

pub(crate) fn shuffled(rng: &mut Rng, json: &Json) -> Json {
    let mut json = json.clone();
    visit(&mut json, &mut |key, member| {
        member.as_array_mut().filter(|_| SETS.contains(&key)).into_iter().for_each(|set| rng.shuffle(set))
    });
    json
}

/// The same resource, as a provider may write it another time.
pub(crate) fn noisy(rng: &mut Rng, json: &Json) -> Json {
    let mut json = shuffled(rng, json);
    visit(&mut json, &mut |_, member| match member {
        Json::Null if rng.bool() => *member = json!(""),
        Json::Array(items) if items.is_empty() && rng.bool() => *member = Json::Null,
        _ => {}
    });
    json
}

/// The pointer of every part that is not null, apart from the whole.
pub(crate) fn pointers(json: &Json) -> Vec<String> {
    let elements =
        json.as_array().into_iter().flatten().enumerate().map(|(index, item)| (index.to_string(), item));
    let members =
        json.as_object().into_iter().flatten().map(|(key, member)| (key.replace('/', "~1"), member));
    let below = |(token, child): (String, &Json)| {
        [String::new()].into_iter().chain(pointers(child)).map(move |rest| format!("/{token}{rest}"))
    };
    elements.chain(members).filter(|child| !child.1.is_null()).flat_map(below).collect()
}

pub(crate) fn alter(leaf: &mut Json) -> bool {
    *leaf = match &*leaf {
        Json::String(text) => format!("{text}x").into(),
        Json::Number(number) => (number.as_i64().unwrap() + 100).into(),
        Json::Bool(flag) => (!flag).into(),
        _ => return false,
    };
    true
}

/// One real edit: a leaf altered, or an element removed or repeated.
pub(crate) fn edit(rng: &mut Rng, json: &mut Json) {
    let places = pointers(json);
    loop {
        let place = json.pointer_mut(&places[rng.usize(..places.len())]).unwrap();
        if alter(place) {
            return;
        }
        match place.as_array_mut().filter(|items| !items.is_empty()) {
            Some(items) if items.len() == 1 || rng.bool() => {
                return drop(items.remove(rng.usize(..items.len())));
            }
            Some(items) => return items.insert(0, items[items.len() - 1].clone()),

            None => {}
        }
    }
}

/// A distribution, and a noisy copy with a few edits.
pub(crate) fn pair(rng: &mut Rng, has_keys: bool) -> (Json, Json) {
    let old = distribution(rng, has_keys);
    let mut new = old.clone();
    (0..rng.usize(1..=2 + old["origin"].as_array().unwrap().len())).for_each(|_| edit(rng, &mut new));
    if rng.u8(..4) == 0 {
        rng.shuffle(new["ordered_cache_behavior"].as_array_mut().unwrap());
    }
    (old, noisy(rng, &new))
}
