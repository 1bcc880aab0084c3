//! Any text as YAML: read, written anew, and edited to hold the value of another text.
//!
//! A line `===` parts the two texts. With none, the other text is the same less its middle line.
#![no_main]

use setwise_formats::codec::yaml::{decode, decode_stream, edit, encode};
use setwise_model::{Builder, Value};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (text, other) = setwise_fuzz::two_sides(input);
    let Ok(documents) = decode_stream(text) else { return };
    for document in &documents {
        let written = encode(document.view());
        assert_eq!(decode(&written).as_ref(), Ok(document), "{written}");
    }
    // A document in a stream may take the quick reader, which must give what the parser does. Only in a stream
    // is `---#` a separator, as it is for kubectl.
    if let (Ok(alone), Ok(stream)) = (decode(text), decode_stream(&format!("first: 1\n---\n{text}")))
        && let [_, in_stream] = &stream[..]
        && !text.contains(['\u{feff}', '%'])
        && !text.contains("---#")
    {
        assert_eq!(&alone, in_stream);
    }
    let Ok(wanted_documents) = decode_stream(&other) else { return };
    let wanted = match (&documents[..], &wanted_documents[..]) {
        ([_], [only]) => only.clone(),
        ([_], _) | ([], _) => return,
        _ => {
            let Some(array) = array_of(&wanted_documents) else { return };
            array
        }
    };
    for spelled_as_in in [None, Some(other.as_str())] {
        // Giving up is allowed, and a wrong text is not.
        if let Some(edited) = edit(text, wanted.view(), spelled_as_in) {
            assert_eq!(decode_stream(&edited).as_ref(), Ok(&wanted_documents), "{edited}");
        }
    }
});

fn array_of(documents: &[Value]) -> Option<Value> {
    let mut builder = Builder::new();
    builder.begin_array();
    for document in documents {
        builder.value(document.view());
    }
    builder.end();
    builder.finish().ok()
}
