//! The HTML report in headless Chromium.

use std::process::Command;

use crate::reports::hostile_plan;
use crate::{case, command, finish, folder};

/// Uses the page as a reader would, and leaves what it saw in the title.
const DRIVER: &str = r##"<script>
const shown = (selector) => [...document.querySelectorAll(selector)].filter((node) => node.checkVisibility()).length;
const type = (text) => { search.value = text; search.dispatchEvent(new Event("input", { bubbles: true })); };
const scheme = () => getComputedStyle(document.documentElement).colorScheme;
const seen = { cards: shown("details"), aside: shown("tbody.aside"), scheme: scheme(), images: document.images.length };
document.querySelector("#aside").click();
seen.switched = shown("tbody.aside") > 0;
document.querySelector("[value=delete]").click();
seen.filtered = shown("details");
type("ORIGIN_PATH");
seen.found = shown("details");
type("no such text");
seen.nothing = shown("#nothing");
document.querySelector("#theme").click();
seen.toggled = scheme();
seen.requests = performance.getEntriesByType("resource").length;
document.title = Object.entries(seen).map((entry) => entry.join("=")).join(" ");
</script></body>"##;

#[test]
#[ignore = "needs Chromium, on PATH or in $CHROMIUM; .ci/run runs it"]
fn search_filters_switch_and_theme_work() {
    let folder = folder(&[("hostile", &hostile_plan())]);
    let page = finish(
        command(folder.path())
            .args(["plan", "--format", "html", "hostile"])
            .arg(case("plan/whole-plan-mixed/plan.json")),
    )
    .out;
    let file = folder.path().join("report.html");
    std::fs::write(&file, page.replace("</body>", DRIVER)).unwrap();

    let mut chromium = Command::new(std::env::var_os("CHROMIUM").unwrap_or_else(|| "chromium".into()));
    chromium.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
    ]);
    chromium.args(["--disable-component-update", "--disable-sync", "--dump-dom"]);
    // Chromium does not start as root with its sandbox.
    #[cfg(unix)]
    chromium.args(
        (std::os::unix::fs::MetadataExt::uid(&file.metadata().unwrap()) == 0).then_some("--no-sandbox"),
    );
    let dom = finish(
        chromium.arg(format!("--user-data-dir={}", folder.path().join("profile").display())).arg(&file),
    )
    .out;
    let seen = dom.split_once("<title>").and_then(|rest| rest.1.split_once("</title>")).unwrap().0;
    assert_eq!(
        seen,
        "cards=7 aside=0 scheme=light images=0 switched=true filtered=5 found=1 nothing=1 toggled=dark requests=0"
    );
}
