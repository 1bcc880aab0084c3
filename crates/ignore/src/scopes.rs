//! Finds the rules that may be for a resource without trying each: a large stack can have one for every address.

use std::collections::{BTreeSet, HashMap};

use setwise_model::Resource;

/// Numbers, under the glob of an address or else of a type.
#[derive(Clone, Debug, Default)]
pub(crate) struct Scopes {
    by_address: Globs,
    by_type: Globs,
}

impl Scopes {
    pub(crate) fn add(&mut self, type_glob: Option<&str>, address_glob: Option<&str>, number: usize) {
        match address_glob {
            Some(glob) => self.by_address.add(glob, number),
            None => self.by_type.add(type_glob.unwrap_or("*"), number),
        }
    }

    /// In rising order, the numbers of all rules that are for the resource, and of some that are not.
    pub(crate) fn candidates(&self, resource: &Resource) -> Vec<usize> {
        let mut numbers = Vec::new();
        self.by_address.find(&resource.address, &mut numbers);
        self.by_type.find(&resource.type_name, &mut numbers);
        numbers.sort_unstable();
        numbers
    }
}

/// Each glob is filed under the text before its first wildcard or after its last, whichever is longer.
#[derive(Clone, Debug, Default)]
struct Globs {
    by_start: HashMap<String, Vec<usize>>,
    by_end: HashMap<String, Vec<usize>>,
    /// The lengths of all those texts, so that a search tries no others.
    lengths: BTreeSet<usize>,
}

impl Globs {
    fn add(&mut self, glob: &str, number: usize) {
        let start = glob.split(['*', '?']).next().unwrap_or_default();
        let end = glob.rsplit(['*', '?']).next().unwrap_or_default();
        let (file, text) =
            if start.len() >= end.len() { (&mut self.by_start, start) } else { (&mut self.by_end, end) };
        file.entry(text.to_owned()).or_default().push(number);
        self.lengths.insert(text.len());
    }

    fn find(&self, text: &str, numbers: &mut Vec<usize>) {
        for &length in self.lengths.range(..=text.len()) {
            if let Some(found) = text.get(..length).and_then(|start| self.by_start.get(start)) {
                numbers.extend(found);
            }
            if let Some(found) = text.get(text.len() - length..).and_then(|end| self.by_end.get(end)) {
                numbers.extend(found);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rule;

    #[test]
    fn no_rule_that_applies_is_missed_or_found_twice() {
        let mut rng = fastrand::Rng::with_seed(7);
        let mut text = |letters: &[char]| {
            (0..rng.usize(..5)).map(|_| letters[rng.usize(..letters.len())]).collect::<String>()
        };
        let mut rules = Vec::new();
        let mut scopes = Scopes::default();
        for number in 0..300 {
            let (rule, glob) = (Rule::ignore("a".parse().unwrap()), text(&['a', 'é', '*', '?']));
            rules.push(if number % 2 == 0 { rule.for_address(&glob) } else { rule.for_type(&glob) });
            scopes.add(rules[number].type_glob(), rules[number].address_glob(), number);
        }
        for _ in 0..300 {
            let resource = Resource::new(text(&['a', 'é']), text(&['a', 'é']));
            let applies = |&number: &usize| rules[number].applies_to(&resource);
            let expected: Vec<_> = (0..rules.len()).filter(applies).collect();
            assert!(!expected.is_empty());
            assert_eq!(
                scopes.candidates(&resource).into_iter().filter(applies).collect::<Vec<_>>(),
                expected
            );
        }
    }
}
