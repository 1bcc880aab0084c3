//! The adapter from port to port. The test plays the engine, in front of a [`Fake`] provider.

use std::sync::Arc;

use bytes::Bytes;
use prost::Message;
use rstest::rstest;
use serde_json::json;
use setwise_ignore::Ruleset;
use tempfile::TempDir;
use tonic::{Code, Request, Status};

use super::{PATH, TOKEN, message, plain};
use crate::Run;
use crate::process::{Janitor, Surroundings};
use crate::pulumi::engine::Engine;
use crate::pulumi::home::Home;
use crate::pulumi::installed::Installer;
use crate::pulumi::properties::decode;
use crate::pulumi::server::connect;
use crate::pulumi::session::Session;
use crate::pulumi::shims::Shims;
use crate::pulumi::wire::*;
use crate::transport::Upstream;
use crate::transport::fake::{Fake, Recorded, request_with_header, write_script};

struct Rig {
    provider: Fake,
    session: Arc<Session>,
    /// The engine's connection to the provider.
    connection: Upstream,
    _folder: TempDir,
}

impl Rig {
    async fn start(
        run: Run,
        answer: impl Fn(&Recorded) -> Result<Bytes, Status> + Send + Sync + 'static,
    ) -> Self {
        let folder = TempDir::new().unwrap();
        let executable = folder.path().join("bin/pulumi");
        write_script(&executable, &format!("echo '{}'", export()));
        let mut surroundings = Surroundings::own().unwrap().in_folder(folder.path()).unwrap();
        surroundings.set("XDG_CACHE_HOME", folder.path());
        let engine = Arc::new(Engine { executable, args: Vec::new(), surroundings });

        let (janitor, real_home) = (Janitor::start().unwrap(), folder.path().join("home"));
        let shims = Shims::provide(&engine, &real_home).unwrap();
        let home = Home::stand_in(real_home, &engine.surroundings, &shims, janitor.folder()).unwrap();
        let installer = Installer::new(shims, Default::default());
        let session = Session::new(run, engine, home, installer, folder.path().join("mappings"), janitor);

        let provider = Fake::start(answer).await;
        // The fake also takes the engine's part of hearing notices.
        let port = session.cover(&provider.port.to_string(), &format!("127.0.0.1:{}", provider.port), None);
        let connection = connect(&format!("127.0.0.1:{port}")).await.unwrap();
        Self { provider, session, connection, _folder: folder }
    }

    async fn call(&self, method: &str, message: impl Message) -> Result<Bytes, Status> {
        let path = format!("/pulumirpc.ResourceProvider/{method}");
        Ok(self.connection.unary(&path, Request::new(message.encode_to_vec().into())).await?.into_inner())
    }
}

/// A state in which the resource's origins are secret.
fn export() -> serde_json::Value {
    let inputs = json!({"origins": super::secret("")});
    json!({"deployment": {"resources": [{"urn": urn(), "type": TOKEN, "inputs": inputs}]}})
}

fn run() -> Run {
    Run::new("pulumi", ["up"])
}

fn urn() -> String {
    format!("urn:pulumi:dev::web::{TOKEN}::cdn")
}

#[tokio::test]
async fn with_no_rule_in_force_the_provider_gets_the_same_calls_with_the_same_bytes() {
    const METHODS: [&str; 7] =
        ["Check", "Diff", "Create", "Update", "Delete", "Invoke", "AMethodOfTheFuture"];
    let answer = |call: &Recorded| match call.method.as_str() {
        "Diff" => Ok(DiffResponse { changes: DiffResponse::SOME_CHANGES, ..Default::default() }
            .encode_to_vec()
            .into()),
        _ => Ok(call.message.clone()),
    };
    let rig = Rig::start(run().restore(false), answer).await;
    let mut sent = Vec::new();
    for seed in 0..200 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let mut origins =
            || plain(&[["a", "/a"], ["b", "/v1"], ["a", "/v2"]][rng.usize(..2)..rng.usize(2..=3)]);
        let (old, new) = (origins(), origins());
        let method = METHODS[rng.usize(..METHODS.len())];
        let ignore_changes = vec!["origins[0].originPath".to_owned()];
        let message: Bytes = match method {
            "Check" => CheckRequest { urn: urn(), old_inputs: old, inputs: new }.encode_to_vec(),
            "Diff" => {
                DiffRequest { urn: urn(), outputs: old.clone(), inputs: new, ignore_changes, old_inputs: old }
                    .encode_to_vec()
            }
            _ => {
                UpdateRequest { urn: urn(), outputs: old, inputs: new, ignore_changes, ..Default::default() }
                    .encode_to_vec()
            }
        }
        .into();
        let expected = Recorded {
            connection: 0,
            method: method.to_owned(),
            message: message.clone(),
            header: Some(seed.to_string()),
        };
        let path = format!("/pulumirpc.ResourceProvider/{method}");
        let reply =
            rig.connection.unary(&path, request_with_header(message, &seed.to_string())).await.unwrap();
        assert_eq!(reply.into_inner(), answer(&expected).unwrap(), "seed {seed}");
        sent.push(expected);
    }
    assert_eq!(rig.provider.calls(), sent);
}

#[rstest]
#[case("Create")]
#[case("Update")]
#[tokio::test]
async fn a_step_that_fails_half_way_brings_its_resource_along(#[case] method: &str) {
    let rig =
        Rig::start(run(), |_| Err(Status::with_details(Code::Unknown, "not ready", vec![7; 100_000].into())))
            .await;
    let error = rig.call(method, UpdateRequest::default()).await.unwrap_err();
    assert_eq!((error.message(), error.details().len()), ("not ready", 100_000));
}

fn enforcing(path: &str) -> Run {
    let mut rules = Ruleset::default();
    rules.add(setwise_ignore::Rule::ignore(path.parse().unwrap()).for_type(TOKEN).enforce());
    run().rules(&rules)
}

/// A bridged resource's outputs.
fn outputs(path: &str) -> Bytes {
    message(&json!({"__meta": "{}", "origins": [{"originId": "a", "domainName": "a", "originPath": path}]}))
}

#[rstest]
#[case::update(false, "/v43")]
#[case::preview(true, "/v42")]
#[tokio::test]
async fn an_update_keeps_what_has_changed_since_the_last_refresh(
    #[case] is_preview: bool,
    #[case] expected: &str,
) {
    let answer = |call: &Recorded| match call.method.as_str() {
        "Read" => Ok(ReadResponse { id: "cdn".into(), outputs: outputs("/v43"), ..Default::default() }
            .encode_to_vec()
            .into()),
        _ => Ok(Bytes::new()),
    };
    let rig = Rig::start(enforcing(PATH), answer).await;
    let inputs = plain(&[["a", "/v1"]]);
    let request =
        UpdateRequest { urn: urn(), outputs: outputs("/v42"), inputs, is_preview, ..Default::default() };
    rig.call("Update", request).await.unwrap();
    let sent: UpdateRequest = read(&rig.provider.calls_of("Update")[0].message).unwrap();
    assert_eq!(decode(&sent.inputs).unwrap(), decode(&plain(&[["a", expected]])).unwrap());
    assert_eq!(decode(&sent.outputs).unwrap(), decode(&outputs(expected)).unwrap());
}

#[tokio::test]
async fn a_kept_secret_stays_one_in_an_update_that_fails_half_way() {
    let answer = |call: &Recorded| match call.method.as_str() {
        "Update" => {
            let content = PartialFailure { outputs: outputs("/hush") }.encode_to_vec().into();
            let details = vec![ErrorDetail { type_url: PartialFailure::TYPE.to_owned(), content }];
            Err(Status::with_details(
                Code::Unknown,
                "not ready",
                ErrorDetails { details }.encode_to_vec().into(),
            ))
        }
        _ => Ok(Bytes::new()),
    };
    let rig = Rig::start(enforcing(PATH), answer).await;
    let request = UpdateRequest {
        urn: urn(),
        outputs: outputs("/hush"),
        inputs: plain(&[["a", "/v1"]]),
        ..Default::default()
    };
    let error = rig.call("Update", request).await.unwrap_err();
    let ErrorDetails { details } = read(&Bytes::copy_from_slice(error.details())).unwrap();
    let saved = decode(&read::<PartialFailure>(&details[0].content).unwrap().outputs).unwrap();
    assert!(saved.view().get("origins").unwrap().has(setwise_model::Mark::Sensitive));
}

#[tokio::test]
async fn a_provider_whose_mapping_fails_gets_no_update() {
    let answer = |call: &Recorded| {
        if call.method == "GetMapping" { Err(Status::internal("out of memory")) } else { Ok(Bytes::new()) }
    };
    let rig = Rig::start(enforcing(PATH), answer).await;
    let error = rig.call("Update", UpdateRequest { urn: urn(), ..Default::default() }).await.unwrap_err();
    assert!(error.message().contains("out of memory") && !rig.session.take_outcome().stops.is_empty());
    assert_eq!(rig.provider.calls_of("Update"), []);
}

#[rstest]
#[case(true, false)]
#[case(false, true)]
#[tokio::test]
async fn the_answer_to_the_handshake_decides_whether_secrets_are_wrapped(
    #[case] at_handshake: bool,
    #[case] later: bool,
) {
    let answer = move |call: &Recorded| match call.method.as_str() {
        "Handshake" => Ok(Abilities { accepts_secrets: at_handshake }.encode_to_vec().into()),
        "Configure" => Ok(Abilities { accepts_secrets: later }.encode_to_vec().into()),
        _ => Ok(Bytes::new()),
    };
    let rig = Rig::start(enforcing(PATH), answer).await;
    for method in ["Handshake", "Configure"] {
        rig.call(method, ()).await.unwrap();
    }
    let old_inputs = super::origins(&[("a", super::secret("/v42"))]);
    rig.call("Check", CheckRequest { urn: urn(), old_inputs, inputs: plain(&[["a", "/v1"]]) }).await.unwrap();
    let sent: CheckRequest = read(&rig.provider.calls_of("Check")[0].message).unwrap();
    assert_eq!(decode(&sent.inputs).unwrap().view().contains(setwise_model::Mark::Sensitive), at_handshake);
}
