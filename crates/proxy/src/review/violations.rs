//! When a step breaks its update plan, Pulumi prints the values that differ, and secret ones in clear. They can have
//! any number of lines, so nothing is shown from there on.

use std::io::{self, Read, Write};

use super::interception::{END, next};

/// What Pulumi says before the values.
const VIOLATION: &[u8] = b"violates plan";

/// Copies what Pulumi prints, up to the first violation. Returns whether there was one.
pub(super) fn copy_until_one(mut output: impl Read, mut screen: impl Write) -> io::Result<bool> {
    let mut buffer = [0; 8 << 10];
    // A read can end in the middle of either phrase, so the latest bytes are kept.
    let mut latest = Vec::new();
    let mut is_violated = false;
    loop {
        let read = next(&mut output, &mut buffer)?;
        let mut shown = Vec::new();
        for &byte in read {
            latest.push(byte);
            if latest.ends_with(END) {
                break;
            }
            // Pulumi prints no NUL, so all from one on is the mark of the end.
            if !is_violated && !latest.contains(&END[0]) {
                shown.push(byte);
            }
            is_violated |= latest.ends_with(VIOLATION);
            if latest.len() == END.len() {
                latest.remove(0);
            }
        }
        screen.write_all(&shown)?;
        if read.is_empty() || latest.ends_with(END) {
            return Ok(is_violated);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_shows_after_a_violation_wherever_a_read_ends() {
        let output = [b"a updated\nb violates plan: ~~key[{&{{one\ntwo}}}]\n", END].concat();
        for cut in 1..output.len() {
            let mut screen = Vec::new();
            assert!(copy_until_one(output[..cut].chain(&output[cut..]), &mut screen).unwrap());
            assert_eq!(screen, b"a updated\nb violates plan");
        }
    }

    #[test]
    fn any_other_output_shows_whole() {
        let mut screen = Vec::new();
        assert!(!copy_until_one(&[b"Passphrase: ", END, b"late"].concat()[..], &mut screen).unwrap());
        assert_eq!(screen, b"Passphrase: ");
    }
}
