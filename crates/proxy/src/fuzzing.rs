//! The body of the fuzz target `proxy`. It is built only for `cargo fuzz` and the tests, and is no public interface.
//!
//! Messages nest by their lengths, so random bytes hardly ever get past the first field. The input is therefore a
//! list of edits to valid messages.

use bytes::Bytes;

/// Panics if damaged messages make an adapter panic, or write what it cannot read.
///
/// Gives the number of adapters that could still read their values.
pub fn check(edits: &[u8]) -> usize {
    usize::from(crate::pulumi::fuzzing::check(edits)) + usize::from(crate::terraform::fuzzing::check(edits))
}

/// Each edit has four bytes: what to do, two for where, and with which byte.
pub(crate) fn damaged(whole: &[u8], edits: &[u8]) -> Bytes {
    let mut message = whole.to_vec();
    for &[action, high, low, byte] in edits.as_chunks::<4>().0 {
        let at = usize::from(u16::from_be_bytes([high, low])) % message.len();
        match action % 8 {
            0 => message.insert(at, byte),
            1 => message.truncate(at + 1),
            2 | 3 => message[at] = byte,
            _ => message[at] ^= 1 << (byte % 8),
        }
    }
    message.into()
}

#[cfg(test)]
mod tests {
    #[test]
    fn damaged_messages_give_an_error_or_an_answer() {
        let mut readable = 0;
        for seed in 0..400 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let mut edits = vec![0; 4 * rng.usize(1..4)];
            rng.fill(&mut edits);
            readable += super::check(&edits);
        }
        assert!(readable > 80, "{readable}");
    }
}
