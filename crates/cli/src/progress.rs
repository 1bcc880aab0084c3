//! One line on standard error that says what is taking long. A pipe gets none.

use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use setwise_report::printable;

/// Work that ends sooner shows nothing.
const PATIENCE: Duration = Duration::from_millis(500);
const TICK: Duration = Duration::from_millis(200);
/// A line that wraps could not be erased.
const WIDTH: usize = 60;
const ERASE: &str = "\r\x1b[K";

struct Line {
    task: Option<String>,
    is_shown: bool,
    /// Once anything else has the terminal, such as an engine, the line does not come back.
    is_over: bool,
}

fn line() -> MutexGuard<'static, Line> {
    static LINE: Mutex<Line> = Mutex::new(Line { task: None, is_shown: false, is_over: false });
    LINE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Names the work that starts now.
pub(crate) fn say(task: String) {
    static TICKER: Once = Once::new();
    if io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb") {
        line().task = Some(printable(&task).chars().take(WIDTH).collect());
        TICKER.call_once(|| _ = thread::Builder::new().spawn(tick));
    }
}

fn tick() {
    let start = Instant::now();
    thread::sleep(PATIENCE);
    loop {
        let mut line = line();
        if line.is_over {
            return;
        }
        if let Some(task) = &line.task {
            _ = write!(io::stderr(), "{ERASE}setwise: {task} ({} s)", start.elapsed().as_secs());
            line.is_shown = true;
        }
        drop(line);
        thread::sleep(TICK);
    }
}

/// Erases the line for good, before anything else is printed.
pub(crate) fn stop() {
    let mut line = line();
    line.is_over = true;
    if std::mem::take(&mut line.is_shown) {
        _ = write!(io::stderr(), "{ERASE}");
    }
}
