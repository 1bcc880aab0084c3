//! Kubernetes objects, as `helm template` gives them.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::{Layout, Workload, pick};

/// A Deployment, a Service, a ConfigMap and a Secret for each application. One application in ten gets a new
/// image and a new password, and the objects come in another order.
pub(crate) fn release(rng: &mut Rng, size: usize) -> Workload {
    let (mut old, mut new, mut changes) = (Vec::new(), Vec::new(), 0);
    for number in 0..size / 4 {
        let name = format!("app-{number}");
        let namespace = pick(rng, &["billing", "orders", "search", "web"]);
        let objects = application(&name, namespace, "1.4.2", &password(rng));
        if number % 10 == 0 {
            new.extend(application(&name, namespace, "1.5.0", &password(rng)));
            changes += 2;
        } else {
            new.extend(objects.clone());
        }
        old.extend(objects);
    }
    rng.shuffle(&mut new);
    Workload { old: old.into(), new: new.into(), layout: Layout::YamlStream, changes, ..Workload::default() }
}

fn password(rng: &mut Rng) -> String {
    format!("pw-{:032x}", rng.u128(..))
}

fn application(name: &str, namespace: &str, version: &str, password: &str) -> [Value; 4] {
    let selector = json!({"app.kubernetes.io/name": name});
    let labels = json!({"app.kubernetes.io/managed-by": "Helm", "app.kubernetes.io/name": name});
    let metadata = json!({"labels": labels, "name": name, "namespace": namespace});
    let container = json!({
        "env": [
            {"name": "PORT", "value": "8080"},
            {"name": "PASSWORD", "valueFrom": {"secretKeyRef": {"key": "password", "name": name}}},
        ],
        "image": format!("registry.example.com/{name}:{version}"),
        "name": "main",
        "ports": [{"containerPort": 8080, "name": "http"}, {"containerPort": 9090, "name": "metrics"}],
        "resources": {"limits": {"memory": "256Mi"}, "requests": {"cpu": "100m", "memory": "128Mi"}},
    });
    let template = json!({"metadata": {"labels": labels}, "spec": {"containers": [container]}});
    [
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata,
               "spec": {"replicas": 2, "selector": {"matchLabels": selector}, "template": template}}),
        json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata,
               "spec": {"ports": [{"name": "http", "port": 80, "targetPort": "http"}], "selector": selector}}),
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata,
               "data": {"LOG_LEVEL": "info", "UPSTREAM": format!("https://{name}.example.com")}}),
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"password": password}}),
    ]
}
