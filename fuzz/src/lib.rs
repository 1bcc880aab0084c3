//! What the fuzz targets share.

/// Two texts to compare: those before and after a line `===`, or else the input with and without its middle line.
pub fn two_sides(input: &str) -> (&str, String) {
    if let Some((old, new)) = input.split_once("\n===\n") {
        return (old, new.to_owned());
    }
    let mut lines: Vec<_> = input.split_inclusive('\n').collect();
    if lines.len() > 1 {
        lines.remove(lines.len() / 2);
    }
    (input, lines.concat())
}
