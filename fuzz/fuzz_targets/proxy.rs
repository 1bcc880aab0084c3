//! Any bytes as damage to the messages between an engine and a provider. It needs no corpus.
#![no_main]

libfuzzer_sys::fuzz_target!(|_edits: &[u8]| {
    // Only `cargo fuzz` builds that module.
    #[cfg(fuzzing)]
    setwise_proxy::fuzzing::check(_edits);
});
