//! Any bytes as a cty value. What decodes must encode, and mean the same when it is decoded again.
#![no_main]

use setwise_formats::codec::cty::{decode, encode};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(value) = decode(bytes, None) else { return };
    let encoded = encode(value.view()).unwrap();
    // A type nests twice as deep as its value, so one that had to be inferred can be past the limit.
    if value.view().depth() < 60 {
        let again = decode(&encoded, None).unwrap();
        assert_eq!(again, value);
        assert_eq!(encode(again.view()).unwrap(), encoded);
    }
});
