//! Headless Chromium, through chromedriver's WebDriver protocol. Whatever goes wrong is a panic.

use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::process::Running;
use crate::served::eventually;
use crate::{net, tools};

pub struct Browser {
    agent: ureq::Agent,
    session: String,
    _driver: Running,
    _profile: TempDir,
}

impl Browser {
    /// A laptop's window. No name resolves, so it can reach nothing but loopback.
    pub fn start() -> Self {
        let chromium = tools::debian("chromium", "chromium").expect("Chromium");
        let chromedriver = tools::debian("chromedriver", "chromium-driver").expect("chromedriver");
        let port = net::free_port().expect("a port");
        let mut driver =
            Running::start(Command::new(chromedriver).arg(format!("--port={port}"))).expect("it starts");
        let address = format!("http://127.0.0.1:{port}");
        driver
            .wait_until("chromedriver listens", || net::get(&format!("{address}/status")).is_ok())
            .expect("it listens");

        let profile = TempDir::new().expect("a temporary folder");
        let own_profile = format!("--user-data-dir={}", profile.path().display());
        let mut flags = vec![
            "--headless",
            "--window-size=1280,900",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--no-proxy-server",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            &own_profile,
        ];
        // As root, Chromium does not start with its sandbox on.
        if Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n") {
            flags.push("--no-sandbox");
        }
        let agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().new_agent();
        let mut browser =
            Self { agent, session: format!("{address}/session"), _driver: driver, _profile: profile };
        let wishes = json!({
            "goog:chromeOptions": { "binary": chromium, "args": flags },
            "goog:loggingPrefs": { "browser": "WARNING" },
        });
        let started = browser.command("", json!({ "capabilities": { "alwaysMatch": wishes } }));
        browser.session = format!("{address}/session/{}", started["sessionId"].as_str().expect("a session"));
        browser
    }

    fn command(&self, path: &str, body: Value) -> Value {
        let mut reply =
            self.agent.post(format!("{}{path}", self.session)).send(body.to_string()).expect("an answer");
        let mut answer: Value = serde_json::from_reader(reply.body_mut().as_reader()).expect("JSON");
        assert_eq!(reply.status(), 200, "{path} {body}: {}", answer["value"]["message"]);
        answer["value"].take()
    }

    pub fn open(&self, url: &str) {
        self.command("/url", json!({ "url": url }));
    }

    pub fn back(&self) {
        self.command("/back", json!({}));
    }

    /// The value of a JavaScript expression.
    pub fn evaluate(&self, expression: &str) -> Value {
        self.command("/execute/sync", json!({ "script": format!("return {expression}"), "args": [] }))
    }

    pub fn wait_for(&self, expression: &str) {
        eventually(expression, || (self.evaluate(&format!("Boolean({expression})")) == true).then_some(()));
    }

    fn element(&self, selector: &str) -> Value {
        self.command("/element", json!({ "using": "css selector", "value": selector }))
    }

    fn on_element(&self, selector: &str, action: &str, body: Value) {
        let element = self.element(selector);
        let id = element.as_object().and_then(|fields| fields.values().next()?.as_str()).expect("an element");
        self.command(&format!("/element/{id}/{action}"), body);
    }

    pub fn click(&self, selector: &str) {
        self.on_element(selector, "click", json!({}));
    }

    /// A line feed is the Enter key.
    pub fn type_into(&self, selector: &str, keys: &str) {
        self.on_element(selector, "value", json!({ "text": keys }));
    }

    /// Presses the mouse on the middle of an element, and moves it sideways.
    pub fn drag(&self, selector: &str, pixels: i32) {
        let steps = json!([
            { "type": "pointerMove", "origin": self.element(selector), "x": 0, "y": 0 },
            { "type": "pointerDown", "button": 0 },
            { "type": "pointerMove", "origin": "pointer", "x": pixels, "y": 0 },
            { "type": "pointerUp", "button": 0 },
        ]);
        self.command(
            "/actions",
            json!({ "actions": [{ "type": "pointer", "id": "mouse", "actions": steps }] }),
        );
    }

    /// The console's warnings and errors since the last call.
    pub fn complaints(&self) -> Vec<Value> {
        serde_json::from_value(self.command("/se/log", json!({ "type": "browser" }))).expect("a list")
    }
}

impl Drop for Browser {
    /// Killing chromedriver alone would leave Chromium running.
    fn drop(&mut self) {
        self.agent.delete(&self.session).call().ok();
    }
}
