//! The easy call. The tests of `setwise-diff` and `setwise-ignore` cover the stages of pairing through their results.

use rstest::rstest;
use setwise_match::{Options, Path, Side, Value, align};

#[rstest]
#[case::shuffled("[1, 2, 3]", "[3, 1, 2]", &[Some(1), Some(2), Some(0)])]
#[case::one_swapped(r#"["a", "b"]"#, r#"["b", "c"]"#, &[None, Some(0)])]
#[case::edited(r#"[{"id": "a", "n": 1}, {"id": "b", "n": 2}]"#, r#"[{"id": "b", "n": 3}]"#, &[None, Some(0)])]
#[case::emptied("[1]", "[]", &[None])]
fn each_element_has_a_partner_or_is_left_over(
    #[case] old: Value,
    #[case] new: Value,
    #[case] expected: &[Option<usize>],
) {
    let options = Options::new().set(&Path::default());
    let (forward, backward) = (align(&old, &new, &options), align(&new, &old, &options));
    for (index, &partner) in expected.iter().enumerate() {
        assert_eq!((forward.new_partner(index), backward.old_partner(index)), (partner, partner));
        assert_eq!(forward.leftovers(Side::Old).any(|left| left == index), partner.is_none());
    }
    assert!(forward.leftovers(Side::New).eq(backward.leftovers(Side::Old)));
    assert_eq!(forward.new_partner(expected.len()), None);
}
