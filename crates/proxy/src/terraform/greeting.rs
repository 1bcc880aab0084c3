//! With `-json`, an engine tells its version before it comes to the gate. One that is started in its place would say it again.

use std::io::{self, BufRead, BufReader, Read, Write};

const VERSION_EVENT: &[u8] = br#""type":"version""#;

/// Copies an engine's output, without a first line that is the event with its version.
pub(super) fn copy_without_greeting(output: impl Read, mut to: impl Write) -> io::Result<()> {
    let mut output = BufReader::new(output);
    let mut line = Vec::new();
    output.read_until(b'\n', &mut line)?;
    if memchr::memmem::find(&line, VERSION_EVENT).is_none() {
        to.write_all(&line)?;
    }
    io::copy(&mut output, &mut to)?;
    to.flush()
}

#[cfg(test)]
mod tests {
    #[rstest::rstest]
    #[case("{\"type\":\"version\"}\n{}\n", "{}\n")]
    #[case("No changes.\n", "No changes.\n")]
    fn only_the_version_is_dropped(#[case] output: &str, #[case] expected: &str) {
        let mut shown = Vec::new();
        super::copy_without_greeting(output.as_bytes(), &mut shown).unwrap();
        assert_eq!(shown, expected.as_bytes());
    }
}
