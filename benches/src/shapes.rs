//! Inputs on which a naive pairing is quadratic, or wrong.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::{Workload, pick};

fn set(rng: &mut Rng, old: Vec<Value>, mut new: Vec<Value>, changes: usize) -> Workload {
    rng.shuffle(&mut new);
    Workload {
        old: json!({"items": old}),
        new: json!({"items": new}),
        set: Some("items"),
        changes,
        ..Workload::default()
    }
}

/// No value is rare: only its combination tells an element. Every element has one field edited.
pub(crate) fn combinations(rng: &mut Rng, size: usize) -> Workload {
    const FIELDS: [&str; 12] =
        ["arch", "cell", "disk", "env", "kind", "lane", "mode", "plan", "ring", "team", "tier", "zone"];
    const VALUES: [&str; 6] = ["amber", "blue", "coral", "green", "ivory", "plum"];
    let old: Vec<Value> =
        (0..size).map(|_| FIELDS.iter().map(|field| (*field, pick(rng, &VALUES))).collect()).collect();
    let mut new = old.clone();
    for element in &mut new {
        let field = &mut element[pick(rng, &FIELDS)];
        let others: Vec<_> = VALUES.into_iter().filter(|value| field != value).collect();
        *field = pick(rng, &others).into();
    }
    set(rng, old, new, size)
}

/// Elements that are alike but for one number, and that number changes in all of them.
pub(crate) fn near_identical(rng: &mut Rng, size: usize) -> Workload {
    let element = |port: usize| json!({"action": "allow", "direction": "ingress", "logged": true, "port": port, "protocol": "tcp"});
    set(rng, (0..size).map(element).collect(), (size..2 * size).map(element).collect(), size)
}

/// One address in a hundred is replaced.
pub(crate) fn ip_set(rng: &mut Rng, size: usize) -> Workload {
    let address = |network: u8, host: usize| {
        format!("{network}.{}.{}.{}/32", host >> 16, (host >> 8) & 255, host & 255)
    };
    let old: Vec<_> = (0..size).map(|host| address(10, host)).collect();
    let mut new: Vec<_> =
        (0..size).map(|host| address(if host % 100 == 0 { 100 } else { 10 }, host)).collect();
    rng.shuffle(&mut new);
    let [old, new] = [old, new]
        .map(|addresses| json!({"addresses": addresses, "ip_address_version": "IPV4", "name": "blocked"}));
    Workload {
        old,
        new,
        type_name: Some("aws_wafv2_ip_set"),
        changes: 2 * size.div_ceil(100),
        ..Workload::default()
    }
}

/// In each hundred elements of a list, one goes to the end of its hundred.
pub(crate) fn moves(rng: &mut Rng, size: usize) -> Workload {
    let old: Vec<_> = (0..size)
        .map(|step| json!({"path": format!("/v{step}/*"), "target": pick(rng, &["api", "site"]), "ttl": 60}))
        .collect();
    let mut new = old.clone();
    new.chunks_exact_mut(100).for_each(|hundred| hundred[rng.usize(..90)..].rotate_left(1));
    Workload {
        old: json!({"routes": old}),
        new: json!({"routes": new}),
        changes: size / 100,
        ..Workload::default()
    }
}
