//! The key that would settle whether likely pairs are the same elements.

use std::cmp::Reverse;

use setwise_model::{Kind, ValueRef};

use super::grade::Grade;
use super::names::name_rank;
use super::{Alignment, Pair};
use crate::side::Side;

/// How many of an element's fields are tried, alone and in twos. Each try is a pass over both arrays.
const MAX_FIELDS: usize = 6;

impl Alignment<'_, '_> {
    /// Fields that, [declared as the key](crate::Options::key), would make all these pairs sure: each pair
    /// agrees in them, and no two elements of one side do. `None` if the data has no such fields.
    pub fn settling_key(&self, pairs: &[&Pair]) -> Option<Vec<String>> {
        let mut fields = self.possible_key_fields(pairs.first()?.old);
        fields.retain(|field| self.agree_in(std::slice::from_ref(field), pairs));
        self.distinct_among(fields)
    }

    /// Fields that, declared as the key, would tell all elements of each side apart, and this pair's two as well.
    pub fn separating_key(&self, pair: &Pair) -> Option<Vec<String>> {
        let mut fields = self.possible_key_fields(pair.old);
        // The fields in which the two differ come first, so that every short key has one of them.
        fields.sort_by_key(|field| self.agree_in(std::slice::from_ref(field), &[pair]));
        self.distinct_among(fields).filter(|key| !self.agree_in(key, &[pair]))
    }

    /// The first of these fields, alone, in twos or all together, that no two elements of one side agree in.
    fn distinct_among(&self, mut fields: Vec<String>) -> Option<Vec<String>> {
        fields.truncate(MAX_FIELDS);
        let mut tries: Vec<_> = fields.iter().map(|field| vec![field.clone()]).collect();
        for (number, first) in fields.iter().enumerate() {
            tries.extend(fields[number + 1..].iter().map(|second| vec![first.clone(), second.clone()]));
        }
        if fields.len() > 2 {
            tries.push(fields);
        }
        tries
            .into_iter()
            .find(|key| Side::BOTH.into_iter().all(|side| self.distinct_keys(key, side).is_some()))
    }

    /// The fields of an old element that hold more than a flag or a rank, the most telling first.
    fn possible_key_fields(&self, index: usize) -> Vec<String> {
        let (at, element) = self.alone(Side::Old, index);
        let mut graded: Vec<(Grade, ValueRef<'_>)> = Vec::new();
        if element.kind() == Kind::Object && !element.is_secret() {
            at.identifying_members(element, |_, member| {
                let value = member.at(0).unwrap_or(member);
                let grade = Grade::in_field(member.key(), value);
                if grade > Grade::Flag && value.kind() != Kind::Object {
                    graded.push((grade, member));
                }
            });
        }
        graded.sort_by_key(|&(grade, member)| {
            (name_rank(member.key()).unwrap_or(usize::MAX), Reverse(grade), member.key())
        });
        graded.into_iter().map(|(_, member)| member.key().to_owned()).collect()
    }

    fn agree_in(&self, fields: &[String], pairs: &[&Pair]) -> bool {
        pairs.iter().all(|pair| {
            let old = self.key_of(fields, Side::Old, pair.old);
            old.is_some() && old == self.key_of(fields, Side::New, pair.new)
        })
    }
}
