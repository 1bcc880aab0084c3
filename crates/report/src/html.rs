//! The report as one page that needs nothing else.

use std::collections::BTreeSet;
use std::fmt::Write;

use crate::Report;
use crate::escape::html;
use crate::outline::{self, Entry, Line, Section, Sign};
use crate::sentences::{Phrasing, sentences};
use crate::summary::Summary;
use crate::wording::count;

const STYLE: &str = include_str!("page/style.css");
const SCRIPT: &str = include_str!("page/script.js");
/// The page may load nothing and send nothing.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";
/// A longer creation starts folded.
const OPEN: usize = 12;
/// The style sheet indents no further.
const MAX_DEPTH: usize = 6;

impl Report {
    /// The report as a self-contained HTML page, with old and new side by side.
    ///
    /// Its switch for what was set aside has something to show if the reviews were made with `explain`.
    pub fn html(&self) -> String {
        let sections = outline::sections(self, true);
        let mut body = String::new();
        for section in &sections {
            write_section(&mut body, section);
        }
        let filters = filters(&sections);
        let phrasing = Phrasing { quote: html, reveal: Some("the switch below shows".to_owned()) };
        let sentences = sentences(&Summary::as_shown(self, outline::swaps(&sections)), self, &phrasing);
        let checked = if self.explain { " checked" } else { "" };
        format!(
            r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<link rel="icon" href="data:,">
<title>setwise report</title>
<style>
{STYLE}</style>
</head>
<body>
<header>
<h1>setwise report</h1>
<p>{sentences}</p>
<nav>
<input id="search" type="search" placeholder="Search addresses, paths and values" aria-label="Search">
{filters}
<label><input id="aside" type="checkbox"{checked}> Show what was set aside</label>
<button id="theme" type="button">Light / dark</button>
</nav>
</header>
<main>
{body}<p id="nothing" hidden>Nothing matches the search and the filters.</p>
</main>
<script>
{SCRIPT}</script>
</body>
</html>
"#
        )
    }
}

fn write_section(out: &mut String, section: &Section) {
    if let Some(name) = &section.name {
        _ = writeln!(out, "<h2>{}</h2>", html(name));
    }
    if section.is_shared {
        _ = writeln!(out, "<h2>{}</h2>", outline::SHARED);
    }
    if let Some(summary) = &section.summary {
        _ = writeln!(out, "<p>{summary}</p>");
    }
    if let Some(status) = section.status {
        _ = writeln!(out, r#"<p class="alert" role="alert">{status}</p>"#);
    }
    let (destructive, others): (Vec<_>, Vec<_>) =
        section.entries.iter().partition(|entry| entry.is_destructive);
    for entry in destructive.into_iter().chain(others) {
        card(out, entry, kind(entry));
    }
    if !section.drift.is_empty() {
        _ = writeln!(out, "<h3>{}</h3>", section.drift_heading);
        for entry in &section.drift {
            card(out, entry, "drift");
        }
    }
}

/// A check box for each kind of card on the page.
fn filters(sections: &[Section]) -> String {
    let mut kinds = BTreeSet::new();
    for section in sections {
        kinds.extend(section.entries.iter().map(kind));
        if !section.drift.is_empty() {
            kinds.insert("drift");
        }
    }
    let check_box = |kind| {
        format!(
            r#"<label class="badge {kind}"><input type="checkbox" name="action" value="{kind}" checked> {kind}</label>"#
        )
    };
    kinds.into_iter().map(check_box).collect::<Vec<_>>().join("\n")
}

fn kind(entry: &Entry) -> &'static str {
    if entry.action == setwise_model::Action::Update && !entry.is_real {
        "noise"
    } else {
        entry.action.name()
    }
}

fn card(out: &mut String, entry: &Entry, kind: &str) {
    let title = match &entry.addresses[..] {
        [only] if only.is_empty() => "Value".to_owned(),
        [only] => html(only),
        many => format!("{} with the same changes", count(many.len(), "resource")),
    };
    let open = if kind == "create" && entry.lines.len() > OPEN { "" } else { " open" };
    let mut remarks = entry.remarks.clone();
    if kind == "drift" {
        remarks.insert(0, entry.action.to_string());
    }
    let remarks = html(&remarks.join("; "));
    _ = writeln!(
        out,
        r#"<details data-action="{kind}"{open}><summary><span class="badge {kind}">{kind}</span> <code>{title}</code> <small>{remarks}</small></summary>"#
    );
    if entry.addresses.len() > 1 {
        let items: String = entry
            .subjects()
            .iter()
            .map(|address| format!("<li><code>{}</code></li>", html(address)))
            .collect();
        _ = writeln!(out, "<ul>{items}</ul>");
    }
    for note in &entry.notes {
        _ = writeln!(out, r#"<p class="note">{}</p>"#, html(note));
    }
    if !entry.lines.is_empty() || !entry.set_aside.is_empty() {
        let class = if entry.lines.is_empty() { r#" class="aside""# } else { "" };
        _ = writeln!(out, "<table{class}><thead><tr><th>Path</th><th>Old</th><th>New</th></tr></thead>");
        // A group is an element with its changes, or a value with its lines. Search keeps it whole.
        for group in entry.lines.chunk_by(|_, next| next.depth > 0) {
            rows(out, "<tbody>", group);
        }
        for line in entry.set_aside.chunks(1) {
            rows(out, r#"<tbody class="aside">"#, line);
        }
        out.push_str("</table>\n");
    }
    out.push_str("</details>\n");
}

fn rows(out: &mut String, opening: &str, lines: &[Line]) {
    out.push_str(opening);
    for line in lines {
        let (class, sign) = match line.sign {
            Sign::Add => ("add", "+&nbsp;"),
            Sign::Remove => ("remove", "−&nbsp;"),
            Sign::Change => ("change", "~&nbsp;"),
            Sign::None => ("plain", ""),
        };
        let cell = |side: &str, text: &Option<String>| {
            text.as_ref()
                .map_or("<td></td>".to_owned(), |text| format!(r#"<td class="{side}">{}</td>"#, html(text)))
        };
        let (span, cells) = match (&line.old, &line.new) {
            (None, None) => (r#" colspan="3""#, String::new()),
            (old, new) => ("", cell("old", old) + &cell("new", new)),
        };
        let remarks = if line.remarks.is_empty() {
            String::new()
        } else {
            format!(" <small>{}</small>", html(&line.remarks.join("; ")))
        };
        let (depth, label) = (line.depth.min(MAX_DEPTH), html(&line.label));
        _ = writeln!(
            out,
            r#"<tr class="{class} d{depth}"><th scope="row"{span}>{sign}{label}{remarks}</th>{cells}</tr>"#
        );
    }
    out.push_str("</tbody>\n");
}
