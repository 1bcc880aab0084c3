//! What to cut so that a page fits.

/// What can be cut, least important first. Each has a limit: on characters, on lines for each entry, or on entries.
#[derive(Clone, Copy)]
pub(super) enum Cut {
    SetAside,
    LongLines,
    DriftLines,
    CreationLines,
    UpdateLines,
    ReplacementLines,
    OtherEntries,
    PlanSummaries,
    DestructiveEntries,
}

const CUTS: usize = Cut::DestructiveEntries as usize + 1;

#[derive(Clone, Copy)]
pub(super) struct Limits([usize; CUTS]);

impl Limits {
    pub(super) fn on(&self, cut: Cut) -> usize {
        self.0[cut as usize]
    }
}

/// Makes one cut after the other until the page fits, and then gives back as much of the last as there is room for.
pub(super) fn widest_that_fits(max_size: usize, render: impl Fn(Limits) -> String) -> Option<String> {
    let mut limits = [usize::MAX; CUTS];
    let whole = render(Limits(limits));
    if whole.len() <= max_size {
        return Some(whole);
    }
    let fits = |limits| render(Limits(limits)).len() <= max_size;
    for cut in 0..CUTS {
        limits[cut] = 0;
        if !fits(limits) {
            continue;
        }
        // A binary search. Each line or entry takes more than a byte, so the limit is below the size.
        for bit in (0..=max_size.ilog2()).rev() {
            let mut wider = limits;
            wider[cut] += 1 << bit;
            if fits(wider) {
                limits = wider;
            }
        }
        return Some(render(Limits(limits)));
    }
    None
}
