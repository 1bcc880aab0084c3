//! The adapter from socket to socket. The test plays the engine, and a script starts the [`Fake`] provider.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use prost::Message;
use rstest::rstest;
use serde_json::{Value as Json, json};
use setwise_ignore::Ruleset;
use tempfile::TempDir;
use tokio::net::UnixStream;
use tonic::{Code, Request, Status};

use super::editing::{FUTURE, NULL, decoded, encoded, request, rules, site};
use crate::Run;
use crate::logic::testing::value;
use crate::process::Platform;
use crate::process::{Janitor, Surroundings};
use crate::terraform::arguments::CommandLine;
use crate::terraform::sample::schema;
use crate::terraform::session::Session;
use crate::terraform::stack::Invocation;
use crate::terraform::wire::*;
use crate::transport::Upstream;
use crate::transport::fake::{Fake, Recorded, request_with_header, write_script};

const ADDRESS: &str = "registry.terraform.io/hashicorp/depot";
/// setwise makes these calls for the process's sake, and not for the engine's.
const OWN_CALLS: [&str; 3] = ["GetProviderSchema", "StreamStdio", "Shutdown"];

struct Rig {
    provider: Fake,
    /// What `ReadResource` finds.
    cloud: Arc<Mutex<Json>>,
    session: Arc<Session>,
    socket: PathBuf,
    folder: TempDir,
}

/// The provider plans what is proposed, and echoes any other call.
fn answer(call: &Recorded, cloud: &Mutex<Json>) -> Result<Bytes, Status> {
    let message = match call.method.as_str() {
        "GetProviderSchema" => return Ok(schema().message()),
        "StreamStdio" => return Err(Status::unimplemented("")),
        "ImportResourceState" => {
            return Err(Status::with_details(Code::Aborted, "too late", call.message.clone()));
        }
        "ConfigureProvider" => Vec::new(),
        "ReadResource" => {
            ReadResponse { state: encoded(&cloud.lock()), diagnostics: Vec::new() }.encode_to_vec()
        }
        "PlanResourceChange" => {
            let planned = ChangeRequest::decode(call.message.clone()).unwrap().proposed;
            [FUTURE, &PlanResponse { planned, ..Default::default() }.encode_to_vec()].concat()
        }
        _ => call.message.to_vec(),
    };
    Ok(message.into())
}

impl Rig {
    /// `main` is the stack's configuration.
    async fn start(rules: &Ruleset, main: &str) -> Self {
        let cloud = Arc::new(Mutex::new(NULL));
        let seen = Arc::clone(&cloud);
        let provider = Fake::start(move |call| answer(call, &seen)).await;

        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("main.tf"), main).unwrap();
        fs::write(
            folder.path().join(".terraform.lock.hcl"),
            format!("provider \"{ADDRESS}\" {{\n version = \"1.0.0\"\n}}\n"),
        )
        .unwrap();
        write_script(
            &folder.path().join(format!(
                ".terraform/providers/{ADDRESS}/1.0.0/{}/terraform-provider-depot",
                Platform::OWN.name('_')
            )),
            &format!(
                "echo \"$REGION\" > region; echo '[INFO] hello' >&2; echo '1|6|tcp|127.0.0.1:{}|grpc|'; exec sleep 600",
                provider.port
            ),
        );

        let mut surroundings = Surroundings::own().unwrap().in_folder(folder.path()).unwrap();
        surroundings.environment.retain(|name, _| name == "PATH");
        for (name, value) in
            [("REGION", "west"), ("HOME", "/nowhere"), ("TF_LOG", "info"), ("TF_LOG_PATH", "log")]
        {
            surroundings.set(name, value);
        }
        let janitor = Janitor::start().unwrap();
        let socket = janitor.folder().join("provider0");
        let session = Session::new(Run::new("terraform", ["apply"]).rules(rules), janitor).unwrap();
        let engine = Invocation::expected(
            &std::env::current_exe().unwrap(),
            &CommandLine::read(&["apply".into()]),
            &surroundings,
        )
        .unwrap();
        let peer = session.prepare(&engine, None).await.unwrap();
        session.check_rules(&engine, &peer).await.unwrap();
        session.admit(std::process::id(), &engine, peer);
        Self { provider, cloud, session, socket, folder }
    }

    async fn connect(&self) -> Upstream {
        Upstream::over(UnixStream::connect(&self.socket).await.unwrap()).await.unwrap()
    }

    /// A new instance of the provider, with these settings.
    async fn instance(&self, settings: &str) -> Upstream {
        let instance = self.connect().await;
        let settings = ConfigureRequest { config: settings.to_owned().into() };
        call(&instance, "ConfigureProvider", settings.encode_to_vec().into()).await.unwrap();
        instance
    }

    /// Waits until this many processes have been asked to end, and gives the numbers of their connections.
    async fn ended(&self, count: usize) -> Vec<usize> {
        while self.provider.calls_of("Shutdown").len() < count {
            tokio::time::sleep(std::time::Duration::from_millis(5)).await;
        }
        self.provider.calls_of("Shutdown").iter().map(|call| call.connection).collect()
    }
}

async fn call(instance: &Upstream, method: &str, message: Bytes) -> Result<Bytes, Status> {
    Ok(instance.unary(&format!("/tfplugin6.Provider/{method}"), Request::new(message)).await?.into_inner())
}

fn random_site(rng: &mut fastrand::Rng) -> Json {
    if rng.u8(..8) == 0 {
        return NULL;
    }
    let weight =
        |rng: &mut fastrand::Rng| [json!(0), json!(1), json!(70), NULL, json!("?")][rng.usize(..5)].clone();
    let elements: Vec<_> =
        (0..rng.usize(..4)).map(|_| (["a", "b", "c", ""][rng.usize(..4)], weight(rng), NULL)).collect();
    site(["set", "list"][rng.usize(..2)], &elements)
}

#[rstest]
#[case::no_rule(Ruleset::default())]
#[case::rule_for_other_resources(rules("path = 'set[*].weight'\nwhere = { tags.Team = 'other' }"))]
#[tokio::test]
async fn with_no_rule_in_force_the_provider_gets_the_same_calls_with_the_same_bytes(#[case] rules: Ruleset) {
    const METHODS: [&str; 7] = [
        "PlanResourceChange",
        "ApplyResourceChange",
        "ReadResource",
        "ValidateResourceConfig",
        "UpgradeResourceState",
        "ImportResourceState",
        "AMethodOfTheFuture",
    ];
    let rig = Rig::start(&rules, "provider \"depot\" {}").await;
    let instances = [rig.instance("east").await, rig.instance("west").await];
    let configured = rig.provider.calls().len();

    let mut sent = Vec::new();
    for seed in 0..300 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let (connection, method) = (rng.usize(..2), METHODS[rng.usize(..METHODS.len())]);
        let message = request(&random_site(rng), &random_site(rng));
        let expected = Recorded {
            connection,
            method: method.to_owned(),
            message: message.clone(),
            header: Some(seed.to_string()),
        };

        let path = format!("/tfplugin6.Provider/{method}");
        let reply = instances[connection].unary(&path, request_with_header(message, &seed.to_string())).await;
        let plain = |status: Status| (status.code(), status.message().to_owned(), status.details().to_vec());
        assert_eq!(
            reply.map(tonic::Response::into_inner).map_err(plain),
            answer(&expected, &rig.cloud).map_err(plain),
            "seed {seed}"
        );
        sent.push(expected);
    }
    let mut got = rig.provider.calls().split_off(configured);
    got.retain(|call| !OWN_CALLS.contains(&call.method.as_str()));
    assert_eq!(got, sent);
}

#[tokio::test]
async fn a_provider_gets_the_engines_environment_and_folder_and_its_log_is_kept() {
    let rig = Rig::start(&Ruleset::default(), "").await;
    assert_eq!(fs::read_to_string(rig.folder.path().join("region")).unwrap(), "west\n");
    let log = fs::read_to_string(rig.folder.path().join("log")).unwrap();
    assert!(log.contains("[INFO]  provider.terraform-provider-depot: [INFO] hello"), "{log}");
}

#[tokio::test]
async fn messages_and_errors_pass_at_the_sizes_that_the_engine_takes() {
    let rig = Rig::start(&Ruleset::default(), "").await;
    let instance = rig.instance("").await;
    let large = Bytes::from(vec![7; 5 << 20]);
    assert_eq!(call(&instance, "ReadDataSource", large.clone()).await.unwrap().len(), large.len());
    let error = call(&instance, "ImportResourceState", large.slice(..200_000)).await.unwrap_err();
    assert_eq!((error.code(), error.details().len()), (Code::Aborted, 200_000));
}

#[rstest]
#[case::as_planned(70, true)]
#[case::rolled_back(0, false)]
#[tokio::test]
async fn a_kept_value_that_has_changed_since_the_plan_is_not_undone(
    #[case] now: u8,
    #[case] is_applied: bool,
) {
    let rig = Rig::start(&rules("path = 'set[*].weight'"), "").await;
    let weighing = |weight: u8| site("set", &[("a", json!(weight), NULL)]);
    *rig.cloud.lock() = weighing(now);
    let reply = call(&rig.instance("").await, "ApplyResourceChange", request(&weighing(70), &weighing(1)))
        .await
        .unwrap();

    let applied = rig.provider.calls_of("ApplyResourceChange");
    assert_eq!(applied.len(), usize::from(is_applied));
    if let [applied] = &applied[..] {
        assert_eq!(
            decoded(ChangeRequest::decode(applied.message.clone()).unwrap().config),
            value(&weighing(70))
        );
    } else {
        let reply = ApplyResponse::decode(reply).unwrap();
        assert!(reply.diagnostics[0].detail.contains("changed outside"));
        assert_eq!(decoded(reply.state), value(&weighing(70)));
    }
}

#[tokio::test]
async fn a_doubt_stops_the_resource_before_the_provider_sees_it() {
    let rig = Rig::start(&rules("path = 'set[*].weight'"), "").await;
    let twins = |weight: u8| site("set", &[("a", json!(weight), NULL), ("a", json!(weight + 1), NULL)]);
    let reply =
        call(&rig.instance("").await, "PlanResourceChange", request(&twins(70), &twins(1))).await.unwrap();
    assert!(Diagnostic::first_error(&PlanResponse::decode(reply).unwrap().diagnostics).is_some());
    assert_eq!(rig.provider.calls_of("PlanResourceChange"), []);
    assert!(
        rig.session.outcome.lock().admitted[0].editor.stops().unwrap().message().contains("set[*].weight")
    );
}

#[tokio::test]
async fn instances_share_a_process_until_they_are_configured() {
    let rig = Rig::start(&Ruleset::default(), "").await;
    for _ in 0..5 {
        call(&rig.connect().await, "ValidateProviderConfig", Bytes::new()).await.unwrap();
    }
    assert!(rig.provider.calls().iter().all(|call| call.connection == 0));
}

#[tokio::test]
async fn a_process_ends_once_the_engine_must_be_done_with_it_and_not_before() {
    // Two blocks and the default make three instances at most, however alike their settings are.
    let rig =
        Rig::start(&Ruleset::default(), "provider \"depot\" {}\nprovider \"depot\" { alias = \"b\" }").await;
    let mut instances = Vec::new();
    for _ in 0..5 {
        instances.push(rig.instance("alike").await);
    }
    assert_eq!(rig.ended(2).await, [0, 1]);
}

#[tokio::test]
async fn a_process_that_holds_an_ephemeral_resource_stays() {
    let rig = Rig::start(&Ruleset::default(), "provider \"depot\" { for_each = var.all }").await;
    let holder = rig.instance("east").await;
    call(&holder, "OpenEphemeralResource", Bytes::new()).await.unwrap();
    let _later = [rig.instance("east").await, rig.instance("west").await, rig.instance("west").await];
    assert_eq!(rig.ended(1).await, [2]);
}

#[tokio::test]
async fn an_instance_that_is_used_after_all_gets_its_own_settings_again() {
    let rig = Rig::start(&Ruleset::default(), "").await;
    let (first, _second) = (rig.instance("east").await, rig.instance("west").await);
    call(&first, "ReadDataSource", Bytes::new()).await.unwrap();
    let [read] = &rig.provider.calls_of("ReadDataSource")[..] else { panic!() };
    let configured = rig.provider.calls_of("ConfigureProvider");
    assert_eq!((read.connection, &configured[2].message), (configured[2].connection, &configured[0].message));
}

#[tokio::test]
async fn a_long_run_closes_old_connections_and_never_serves_one_without_its_settings() {
    let rig = Rig::start(&Ruleset::default(), "").await;
    let mut instances = Vec::new();
    for number in 0..60 {
        instances.push(rig.instance(&number.to_string()).await);
    }
    assert_eq!(rig.ended(59).await.len(), 59);
    assert!(call(&instances[0], "ReadDataSource", Bytes::new()).await.is_err());
    // The engine would now connect again, and send the call there.
    assert!(call(&rig.connect().await, "ReadDataSource", Bytes::new()).await.is_err());
    assert_eq!(rig.provider.calls_of("ReadDataSource"), []);
}
