//! A whole value that is added or removed, without the members that stand for nothing.

use setwise_diff::decode_embedded_text;
use setwise_model::{Kind, Mark, Value, ValueRef};
use setwise_paths::Segment;

use super::line::{Line, Sign, WIDTH};

/// The remark on a text that the string holds in base64.
pub(super) const BASE64: &str = "decoded from base64";
/// A value that was set aside is only to be recognised.
const BRIEF: usize = 120;
/// Deeper down, a document stays a string. That bounds the recursion into documents inside documents.
const MAX_DOCUMENT_DEPTH: usize = 16;

pub(super) fn shown(value: ValueRef<'_>) -> impl Iterator<Item = ValueRef<'_>> {
    value.children().filter(|child| !child.has(Mark::Incidental))
}

/// A block is an array of one object, and reads better without the brackets.
fn unwrapped(value: ValueRef<'_>) -> ValueRef<'_> {
    value
        .at(0)
        .filter(|only| value.has(Mark::Blocks) && value.children().len() == 1 && only.kind() == Kind::Object)
        .unwrap_or(value)
}

pub(super) fn name(member: ValueRef<'_>) -> String {
    Segment::key(member.key()).to_string()
}

pub(super) fn inline(value: ValueRef<'_>) -> String {
    let value = unwrapped(value);
    match value.kind() {
        Kind::Unknown => "(known after apply)".to_owned(),
        Kind::Sealed => "(sensitive)".to_owned(),
        Kind::Array => format!("[{}]", shown(value).map(inline).collect::<Vec<_>>().join(", ")),
        Kind::Object => {
            format!("{{{}}}", shown(value).map(member).collect::<Vec<_>>().join(", "))
        }
        Kind::String if value.has(Mark::Unquoted) => value.as_str().unwrap_or_default().to_owned(),
        _ => value.to_string(),
    }
}

/// `name: value`.
pub(super) fn member(member: ValueRef<'_>) -> String {
    format!("{}: {}", name(member), inline(member))
}

/// A value that gives way to an unknown. If it is long, it says little about what comes.
pub(super) fn outgoing(value: ValueRef<'_>) -> String {
    match value.as_str() {
        Some(text) if text.len() > WIDTH / 2 && Value::from_embedded_json(text).is_some() => {
            "(a JSON document)".to_owned()
        }
        _ => brief(value),
    }
}

/// The lines of an element that is shown whole, to stand below its name.
pub(super) fn unchanged(element: ValueRef<'_>) -> Vec<Line> {
    members(&Line::new(1, Sign::None, ""), shown(element).collect())
}

/// The lines of some members of an object.
pub(super) fn members(template: &Line, members: Vec<ValueRef<'_>>) -> Vec<Line> {
    let mut lines = Vec::new();
    children(template, Kind::Object, members, &mut lines);
    lines
}

pub(super) fn brief(value: ValueRef<'_>) -> String {
    let text = inline(value);
    text.char_indices().nth(BRIEF).map_or_else(|| text.clone(), |(end, _)| format!("{}…", &text[..end]))
}

/// Completes `head` with the value if that is short, and else gives the lines below it.
pub(super) fn show(mut head: Line, value: ValueRef<'_>) -> (Line, Vec<Line>) {
    let (value, text, mut body) = (unwrapped(value), inline(value), Vec::new());
    let below = Line::new(head.depth + 1, head.sign, "");
    let is_short = text.len() + head.label.len() + 2 * head.depth <= WIDTH;
    if head.depth < MAX_DOCUMENT_DEPTH
        && !head.remarks.iter().any(|remark| remark == BASE64)
        && let Some(decoded) = value.as_str().and_then(decode_embedded_text)
        && decoded.trim_end().contains('\n')
    {
        head.remarks.push(BASE64.to_owned());
        return show(head, Value::from(decoded.as_str()).view());
    }
    let document = match value.as_str() {
        Some(text) if !is_short && head.depth < MAX_DOCUMENT_DEPTH => Value::from_embedded_json(text),
        _ => None,
    };
    match (document.filter(|document| document.view().children().len() > 0), value.as_str()) {
        (Some(document), _) => {
            head.remarks.push("JSON".to_owned());
            return show(head, document.view());
        }
        (None, Some(text)) if text.trim_end_matches('\n').contains('\n') => {
            body.extend(text.split_terminator('\n').map(|line| below.clone().showing(format!("| {line}"))));
        }
        _ if is_short || value.children().len() == 0 => return (head.showing(text), body),
        _ => children(&below, value.kind(), shown(value).collect(), &mut body),
    }
    (head, body)
}

fn children(template: &Line, parent: Kind, children: Vec<ValueRef<'_>>, out: &mut Vec<Line>) {
    let (mut packed, mut nested) = (Vec::new(), Vec::new());
    for (index, mut child) in children.into_iter().enumerate() {
        let mut label = if parent == Kind::Array { format!("[{index}]") } else { name(child) };
        // A chain of blocks with one member each reads as one path.
        while let (Kind::Object, [only]) =
            (unwrapped(child).kind(), &shown(unwrapped(child)).take(2).collect::<Vec<_>>()[..])
        {
            label += &if name(*only).starts_with('[') { name(*only) } else { format!(".{}", name(*only)) };
            child = *only;
        }
        let is_scalar_element =
            parent == Kind::Array && !label.contains(['.', '"']) && child.children().len() == 0;
        match show(Line { label, ..template.clone() }, child) {
            (head, body) if body.is_empty() && is_scalar_element && nested.is_empty() => {
                packed.extend(head.old.or(head.new))
            }
            (head, body) if body.is_empty() && parent == Kind::Object && head.remarks.is_empty() => {
                packed.push(head.body())
            }
            (head, body) => nested.extend([head].into_iter().chain(body)),
        }
    }
    out.extend(pack(packed).into_iter().map(|text| template.clone().showing(text)));
    out.extend(nested);
}

/// Joins short texts with commas into as few lines as hold them.
pub(super) fn pack(texts: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for text in texts {
        match lines.last_mut().filter(|line| line.len() + text.len() + 2 <= WIDTH) {
            Some(line) => line.extend([", ", &text]),
            None => lines.push(text),
        }
    }
    lines
}
