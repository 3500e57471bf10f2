//! One headless run of the client.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::api::{Api, Behaviour, Delivery};
use crate::script::{MAIN, Turn, cue};
use crate::{Feature, Run, Sandbox, client_has};

/// Only a hang should reach this, however busy the machine.
const PATIENCE: Duration = Duration::from_secs(180);

#[derive(Clone)]
#[must_use]
pub struct Session {
    args: Vec<String>,
    prompts: Vec<String>,
    awaited: Option<String>,
    behaviour: Behaviour,
}

impl Session {
    /// A session on `model` in which the user cues [`MAIN`].
    pub fn on(model: &str) -> Self {
        Self {
            args: vec!["--model".into(), model.into()],
            prompts: vec![cue(MAIN)],
            awaited: None,
            behaviour: Behaviour::default(),
        }
    }

    pub fn script(mut self, name: &str, turns: impl IntoIterator<Item = Turn>) -> Self {
        let turns = turns.into_iter().collect();
        self.behaviour.scripts.insert(name.to_owned(), turns);
        self
    }

    /// What the user types instead. Each prompt waits for the answer to the one before.
    pub fn prompts(mut self, prompts: &[&str]) -> Self {
        self.prompts = prompts.iter().map(ToString::to_string).collect();
        self
    }

    /// Keeps the last prompt back until a turn, such as a scheduled one, has `text` as its result.
    pub fn last_prompt_after(mut self, text: &str) -> Self {
        self.awaited = Some(text.to_owned());
        self
    }

    pub fn args(mut self, args: &[&str]) -> Self {
        self.args.extend(args.iter().map(ToString::to_string));
        self
    }

    /// Has `model` answer, whatever is asked for.
    pub fn served_as(mut self, model: &str) -> Self {
        self.behaviour.served_as = Some(model.to_owned());
        self
    }

    pub fn delivery(mut self, delivery: Delivery) -> Self {
        self.behaviour.delivery = delivery;
        self
    }

    pub fn overloaded(mut self, model: &str) -> Self {
        self.behaviour.overloaded = Some(model.to_owned());
        self
    }

    /// Has the safety classifier stop each reply of `model`, so that the client falls back.
    pub fn flagged(mut self, model: &str) -> Self {
        self.behaviour.flagged = Some(model.to_owned());
        self
    }

    /// Reports this share of a subscription's usage window as used.
    pub fn quota_used(mut self, share: f64) -> Self {
        self.behaviour.quota_used = Some(share);
        self
    }

    pub fn run(&self, sandbox: &Sandbox) -> Run {
        let transcripts = sandbox.path("home/.claude/projects");
        let api = Api::start(self.behaviour.clone(), transcripts);
        let mut client = self.launch(sandbox, &api);
        let output = client.events();
        let deadline = Instant::now() + PATIENCE;
        let next_event =
            || match output.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Err(RecvTimeoutError::Timeout) => panic!("hung: {}", sandbox.read("stderr")),
                event => event.ok(),
            };

        let mut events = Vec::new();
        let mut input = client.0.stdin.take().unwrap();
        for (index, prompt) in self.prompts.iter().enumerate() {
            if index > 0 {
                let mut awaited = self.awaited.as_ref().filter(|_| index + 1 == self.prompts.len());
                while let Some(event) = next_event() {
                    awaited.take_if(|text| event["result"] == **text);
                    let is_done = awaited.is_none() && ends_answer(&event);
                    events.push(event);
                    if is_done {
                        break;
                    }
                }
                // A command such as /compact can ask for a reply that is never written down,
                // and the mod needs no transcript.
                if !self.prompts[index - 1].starts_with('/') && !sandbox.loads_mod() {
                    api.await_transcript();
                }
            }
            let line = json!({ "type": "user", "message": { "role": "user", "content": prompt } });
            // If the client has died, the check below says why.
            let _ = writeln!(input, "{line}");
        }
        drop(input);
        events.extend(std::iter::from_fn(next_event));

        let answers = events.iter().filter(|e| e["type"] == "result").count();
        let stderr = sandbox.read("stderr");
        assert!(answers >= self.prompts.len(), "ended early: {stderr}");
        let succeeded = client.0.wait().unwrap().success();
        Run { exchanges: api.exchanges(), succeeded, events }
    }

    fn launch(&self, sandbox: &Sandbox, api: &Api) -> Client {
        let child = sandbox
            .client(api)
            .args(["--print", "--verbose", "--dangerously-skip-permissions"])
            .args(["--input-format=stream-json", "--output-format=stream-json"])
            .args(&self.args)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(File::create(sandbox.path("stderr")).unwrap())
            .spawn();
        Client(child.expect("the client starts"))
    }
}

/// Being idle comes after the background tasks too, but older clients do not report it.
fn ends_answer(event: &Value) -> bool {
    if client_has(Feature::Mods) { event["state"] == "idle" } else { event["type"] == "result" }
}

/// Ends the process when a test panics.
struct Client(Child);

impl Client {
    fn events(&mut self) -> Receiver<Value> {
        let stdout = BufReader::new(self.0.stdout.take().unwrap());
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || {
            (stdout.lines().map_while(Result::ok))
                .filter_map(|line| serde_json::from_str(&line).ok())
                .try_for_each(|event| sender.send(event))
        });
        receiver
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        if thread::panicking() {
            let _ = self.0.kill();
        }
        let _ = self.0.wait();
    }
}
