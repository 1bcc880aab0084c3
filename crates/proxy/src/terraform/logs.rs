//! A provider's log. The engine reads none from a provider that it attaches to, so setwise writes it where the engine
//! would, in the engine's form, and only as far as `TF_LOG` asks for it.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

use serde_json::{Map, Value as Json};
use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

use crate::RunError;
use crate::process::Surroundings;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    Trace,
    Debug,
    Info,
    Warn,
    Error,
    Off,
}

impl Level {
    const ALL: [Self; 6] = [Self::Trace, Self::Debug, Self::Info, Self::Warn, Self::Error, Self::Off];

    fn name(self) -> &'static str {
        ["TRACE", "DEBUG", "INFO", "WARN", "ERROR", "OFF"][self as usize]
    }

    fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|level| level.name().eq_ignore_ascii_case(name))
    }
}

pub(super) struct Log {
    least: Level,
    is_json: bool,
    /// Standard error, if there is none.
    file: Option<File>,
}

/// One line of a provider's log.
#[derive(Debug, PartialEq)]
pub(super) struct Entry {
    level: Level,
    message: String,
    fields: Map<String, Json>,
}

impl Log {
    /// `started_in` is the engine's folder before `-chdir`, which a relative `TF_LOG_PATH` counts from.
    pub(super) fn of(engine: &Surroundings, started_in: &Path) -> Result<Self, RunError> {
        let text = |name| engine.variable(name).map(|value| value.to_string_lossy());
        // To the engine, any other word means all.
        let least = text("TF_LOG_PROVIDER")
            .or(text("TF_LOG"))
            .map_or(Level::Off, |name| Level::named(&name).unwrap_or(Level::Trace));
        let mut file = None;
        if let Some(path) = engine.variable("TF_LOG_PATH").filter(|_| least != Level::Off) {
            let opened = OpenOptions::new().create(true).append(true).open(started_in.join(path));
            file = Some(
                opened.map_err(|cause| RunError::system(format_args!("open {}", path.display()), cause))?,
            );
        }
        Ok(Self {
            least,
            is_json: text("TF_LOG").is_some_and(|name| name.eq_ignore_ascii_case("json")),
            file,
        })
    }

    pub(super) fn is_on(&self) -> bool {
        self.least != Level::Off
    }

    /// `plugin` is the name of the provider's file. Like the engine, this gives up on a log that cannot be written.
    pub(super) fn write(&self, plugin: &str, entry: Entry) {
        if entry.level < self.least {
            return;
        }
        let now = OffsetDateTime::now_utc();
        let time =
            now.replace_millisecond(now.millisecond()).unwrap_or(now).format(&Rfc3339).unwrap_or_default();
        let module = format!("provider.{plugin}");
        let line = if self.is_json { entry.json(&time, &module) } else { entry.text(&time, &module) };
        _ = match self.file.as_ref() {
            Some(mut file) => file.write_all(line.as_bytes()),
            None => io::stderr().write_all(line.as_bytes()),
        };
    }
}

impl Entry {
    pub(super) fn plain(level: Level, message: String) -> Self {
        Self { level, message, fields: Map::new() }
    }

    /// A line is a JSON object, or text that may begin with its level in brackets.
    pub(super) fn read(line: &str) -> Self {
        let Ok(mut fields) = serde_json::from_str::<Map<String, Json>>(line) else {
            let name = line.strip_prefix('[').and_then(|rest| rest.split_once(']')).map(|(name, _)| name);
            return Self::plain(name.and_then(Level::named).unwrap_or(Level::Debug), line.to_owned());
        };
        let mut take =
            |name| fields.remove(name).as_ref().and_then(Json::as_str).unwrap_or_default().to_owned();
        let (level, message, time) = (take("@level"), take("@message"), take("@timestamp"));
        fields.insert("timestamp".to_owned(), time.into());
        Self { level: Level::named(&level).unwrap_or(Level::Debug), message, fields }
    }

    fn json(self, time: &str, module: &str) -> String {
        let mut members = self.fields;
        members.entry("@module").or_insert(module.into());
        members.insert("@level".to_owned(), self.level.name().to_lowercase().into());
        members.insert("@message".to_owned(), self.message.into());
        members.insert("@timestamp".to_owned(), time.into());
        format!("{}\n", Json::Object(members))
    }

    fn text(self, time: &str, module: &str) -> String {
        let level = format!("[{}]", self.level.name());
        let mut line = format!("{time} {level:7} {module}: {}", self.message);
        if !self.fields.is_empty() {
            line.push(':');
        }
        let is_word =
            |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'"');
        for (name, value) in &self.fields {
            match value.as_str() {
                Some(text) if is_word(text) => line.push_str(&format!(" {name}={text}")),
                _ => line.push_str(&format!(" {name}={value}")),
            }
        }
        line + "\n"
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(
        r#"{"@level":"info","@message":"Sent","@timestamp":"then","tf_rpc":"Read","body":"a b"}"#,
        "now [INFO]  provider.x: Sent: body=\"a b\" tf_rpc=Read timestamp=then\n"
    )]
    #[case("[WARN] slow", "now [WARN]  provider.x: [WARN] slow\n")]
    #[case("anything", "now [DEBUG] provider.x: anything\n")]
    fn a_line_is_written_as_the_engine_writes_it(#[case] line: &str, #[case] expected: &str) {
        assert_eq!(Entry::read(line).text("now", "provider.x"), expected);
    }
}
