//! setwise's own JSON parser beside the fastest libraries, on the same texts.
//!
//! jiter keeps the digits of numbers, so it could fill the same `Builder`, and does so here. sonic-rs builds
//! its own tree, which is the most that it could save.

use std::hint::black_box;

use criterion::{Criterion, SamplingMode, Throughput};
use jiter::{Jiter, JiterError, Peek};
use setwise_model::{Builder, Value};
use workloads::generate;

const SIZE: usize = 10_000;

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    for name in ["few", "near-identical", "ip-set", "plan"] {
        let text = generate(name, SIZE).unwrap().new.to_string();
        assert_eq!(through_jiter(&text), text.parse().unwrap());
        let mut group = criterion.benchmark_group(format!("parse {name}"));
        group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Bytes(text.len() as u64));
        group.bench_function("setwise", |b| b.iter(|| black_box(&text).parse::<Value>()));
        group.bench_function("jiter", |b| b.iter(|| through_jiter(black_box(&text))));
        group.bench_function("sonic-rs", |b| {
            b.iter(|| sonic_rs::from_str::<sonic_rs::Value>(black_box(&text)))
        });
    }
    criterion.final_summary();
}

fn through_jiter(text: &str) -> Value {
    let mut parser = Jiter::new(text.as_bytes());
    let mut builder = Builder::new();
    let first = parser.peek().unwrap();
    copy(&mut parser, first, text, &mut builder).unwrap();
    builder.finish().unwrap()
}

fn copy(parser: &mut Jiter<'_>, first: Peek, text: &str, builder: &mut Builder) -> Result<(), JiterError> {
    match first {
        Peek::Array => {
            builder.begin_array();
            let mut next = parser.known_array()?;
            while let Some(first) = next {
                copy(parser, first, text, builder)?;
                next = parser.array_step()?;
            }
            builder.end();
        }
        Peek::Object => {
            builder.begin_object();
            let mut next = parser.known_object()?;
            while let Some(key) = next {
                builder.key(key);
                let first = parser.peek()?;
                copy(parser, first, text, builder)?;
                next = parser.next_key()?;
            }
            builder.end();
        }
        Peek::String => builder.string(parser.known_str()?),
        Peek::Null => {
            parser.known_null()?;
            builder.null();
        }
        Peek::True | Peek::False => builder.bool(parser.known_bool(first)?),
        _ => {
            let start = parser.current_index();
            parser.known_number_bytes(first)?;
            builder.number(&text[start..parser.current_index()]);
        }
    }
    Ok(())
}
