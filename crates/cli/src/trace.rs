//! `SETWISE_LOG`: the proxy's calls and decisions, on standard error.

use std::io::{self, Write};
use std::time::Instant;

use log::{LevelFilter, Log, Metadata, Record};
use setwise_report::printable;

struct Trace {
    start: Instant,
}

/// `debug` gives the decisions, and any other word gives each call too.
pub(crate) fn start_if_asked() {
    let level = match std::env::var("SETWISE_LOG").unwrap_or_default().to_lowercase().as_str() {
        "" | "0" | "off" => return,
        "debug" => LevelFilter::Debug,
        _ => LevelFilter::Trace,
    };
    if log::set_boxed_logger(Box::new(Trace { start: Instant::now() })).is_ok() {
        log::set_max_level(level);
    }
}

impl Log for Trace {
    /// The events of other libraries could hold values.
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target().starts_with("setwise")
    }

    fn log(&self, record: &Record<'_>) {
        if self.enabled(record.metadata()) {
            let seconds = self.start.elapsed().as_secs_f64();
            let line = format!("setwise: {seconds:.3} {}\n", printable(&record.args().to_string()));
            _ = io::stderr().write_all(line.as_bytes());
        }
    }

    fn flush(&self) {}
}
