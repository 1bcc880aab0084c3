//! Puts items in a given order, in place.

/// Puts the item at `sources[place]` at each place. It needs no second copy of them, which would be large.
pub fn rearrange<T>(items: &mut [T], mut sources: Vec<usize>) {
    for first in 0..items.len() {
        // The first item is passed along its cycle, until it is where it belongs.
        let mut place = first;
        while sources[place] != first {
            let source = std::mem::replace(&mut sources[place], place);
            items.swap(place, source);
            place = source;
        }
        sources[place] = place;
    }
}
