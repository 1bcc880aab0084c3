//! Small sets with edits whose truth is known.

use fastrand::Rng;
use serde_json::{Map, Value as Json, json};

/// A kind of set: the values that each field may have, the more common ones first.
///
/// In the files, a field that starts with `!` is one by which people know an element. A value that is an
/// object sets several fields together, such as the two ends of a port range.
pub(crate) struct Family {
    pub(crate) type_name: String,
    pub(crate) set: String,
    constant: Map<String, Json>,
    fields: Vec<Field>,
}

struct Field {
    name: String,
    is_telling: bool,
    values: Vec<Json>,
}

/// For each field, the index of its value.
type Element = Vec<usize>;

/// A set in which up to two elements are edited, and one may be swapped for an unrelated one.
pub(crate) struct Trial {
    pub(crate) old: Vec<Element>,
    pub(crate) new: Vec<Element>,
    /// For each new element, the old one that it is.
    pub(crate) sources: Vec<Option<usize>>,
}

impl Family {
    pub(crate) fn read_all(text: &str) -> Vec<Self> {
        let family = |json: Json| {
            let fields = json["fields"].as_object().unwrap().iter().map(|(name, values)| Field {
                name: name.trim_start_matches('!').to_owned(),
                is_telling: name.starts_with('!'),
                values: values.as_array().unwrap().clone(),
            });
            Self {
                type_name: json["type"].as_str().unwrap().to_owned(),
                set: json["set"].as_str().unwrap().to_owned(),
                constant: json["constant"].as_object().unwrap().clone(),
                fields: fields.collect(),
            }
        };
        serde_json::from_str::<Vec<Json>>(text).unwrap().into_iter().map(family).collect()
    }

    /// The resource's value. Each element gets the field `carried`, which tells its side and its index.
    pub(crate) fn value(&self, elements: &[Element], side: &str) -> Json {
        let mut set = Vec::new();
        for (index, element) in elements.iter().enumerate() {
            let mut members = self.constant.clone();
            for (field, &choice) in self.fields.iter().zip(element) {
                match &field.values[choice] {
                    Json::Object(several) => members.extend(several.clone()),
                    one => _ = members.insert(field.name.clone(), one.clone()),
                }
            }
            members.insert("carried".to_owned(), format!("{side} {index}").into());
            set.push(members);
        }
        json!({&self.set: set})
    }

    /// Draws until it has a trial over which a person would not hesitate.
    pub(crate) fn trial(&self, rng: &mut Rng, swaps: bool) -> Trial {
        loop {
            let mut old: Vec<_> = (0..rng.usize(1..=8)).map(|_| self.draw(rng)).collect();
            old.sort();
            old.dedup();
            rng.shuffle(&mut old);
            let touched = if swaps { rng.usize(1..=3) } else { rng.usize(1..=2) }.min(old.len());
            for _ in 0..50 {
                let mut new: Vec<_> = old.iter().cloned().zip((0..).map(Some)).collect();
                for (index, (element, source)) in new.iter_mut().enumerate().take(touched) {
                    if swaps && index == 0 {
                        (*element, *source) = (self.draw(rng), None);
                    } else {
                        self.edit(element, rng);
                    }
                }
                if self.is_plain(&old, &new[..touched]) {
                    rng.shuffle(&mut new);
                    let (new, sources) = new.into_iter().unzip();
                    return Trial { old, new, sources };
                }
            }
        }
    }

    /// The value of rank `r` is drawn in proportion to `1 / r`.
    fn draw(&self, rng: &mut Rng) -> Element {
        let choose = |field: &Field| loop {
            let choice = rng.usize(..field.values.len());
            if rng.usize(..=choice) == 0 {
                break choice;
            }
        };
        self.fields.iter().map(choose).collect()
    }

    fn edit(&self, element: &mut Element, rng: &mut Rng) {
        let other = self.draw(rng);
        let count = if rng.u8(..5) == 0 { 2 } else { 1 };
        for field in rng.choose_multiple(0..element.len(), count) {
            element[field] = other[field];
        }
    }

    /// An edited element keeps most of its fields, one of them telling, and is strictly nearest to its old
    /// self. A swapped one differs in most of its fields, and in every telling one. `changed` are what
    /// became of the first old elements.
    fn is_plain(&self, old: &[Element], changed: &[(Element, Option<usize>)]) -> bool {
        let distance = |a: &Element, b: &Element| a.iter().zip(b).filter(|(a, b)| a != b).count();
        changed.iter().enumerate().all(|(index, (new, source))| {
            let own = distance(&old[index], new);
            let mut fields = self.fields.iter().enumerate();
            let shares_telling = fields.any(|(at, field)| field.is_telling && old[index][at] == new[at]);
            let mut others = changed.iter().enumerate().filter(|&(other, _)| other != index);
            if old.contains(new) {
                false
            } else if source.is_none() {
                2 * own > new.len() && !shares_telling
            } else {
                let is_nearest = others.all(|(other, (other_new, _))| {
                    distance(&old[other], new) > own && distance(&old[index], other_new) > own
                });
                2 * own < new.len() && shares_telling && is_nearest
            }
        })
    }
}
