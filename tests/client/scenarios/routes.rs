//! Plays a table of spawns in one session, and checks what became of each.

use modelgate_client_tests::script::{Call, MAIN, agent, cue, mark, witnessed};
use modelgate_client_tests::{Run, Sandbox, Session};
use serde_json::Value;

/// Stands for a row's prompt. Whoever is given that prompt tries to leave the row's mark.
pub const TASK: &str = "<task>";

/// A model is named by any part of its id.
#[derive(Clone, Copy, Debug)]
pub enum Fate {
    /// The subagent works, on this model.
    Runs(&'static str),
    /// It would have worked on this model, but is refused with this code before any request.
    Refused(&'static str, &'static str),
    /// It would have worked on this model, but is ended at its first tool call.
    Ended(&'static str),
    /// It would have worked on the first model, and works on the second with no request on the first.
    Moved(&'static str, &'static str),
    /// The command or tool takes effect.
    Launches,
    /// It would have, but is refused with this code.
    NotLaunched(&'static str),
}

struct Row {
    name: String,
    call: Call,
    /// The model of a subagent that makes the call, in place of the main thread.
    caller: Option<&'static str>,
    fate: Fate,
}

type Preparation = Box<dyn Fn(&mut Sandbox)>;

#[must_use]
pub struct Routes {
    session: Session,
    policy: String,
    install: fn(&str) -> Sandbox,
    preparations: Vec<Preparation>,
    rows: Vec<Row>,
}

/// An Agent call that names neither a model nor a type.
pub fn unpinned() -> Call {
    agent(TASK)
}

pub fn pinned(model: &str) -> Call {
    unpinned().with("model", model)
}

pub fn typed(agent_type: &str) -> Call {
    unpinned().with("subagent_type", agent_type)
}

impl Routes {
    /// A main thread on `model`, under the default policy, with the hook alone.
    pub fn on(model: &str) -> Self {
        Self {
            session: Session::on(model),
            policy: String::new(),
            install: Sandbox::hook_only,
            preparations: Vec::new(),
            rows: Vec::new(),
        }
    }

    pub fn with_mod(self) -> Self {
        Self { install: Sandbox::gated, ..self }
    }

    pub fn policy(mut self, policy: &str) -> Self {
        policy.clone_into(&mut self.policy);
        self
    }

    pub fn args(mut self, args: &[&str]) -> Self {
        self.session = self.session.args(args);
        self
    }

    pub fn prepare(mut self, step: impl Fn(&mut Sandbox) + 'static) -> Self {
        self.preparations.push(Box::new(step));
        self
    }

    pub fn file(self, name: &str, text: impl Into<String>) -> Self {
        let (name, text) = (name.to_owned(), text.into());
        self.prepare(move |sandbox| sandbox.write(&name, &text))
    }

    pub fn variable(self, name: &'static str, value: &'static str) -> Self {
        self.prepare(move |sandbox| sandbox.set_variable(name, value))
    }

    pub fn seat(self, seat: &'static str) -> Self {
        self.variable("MODELGATE_SEAT", seat)
    }

    pub fn row(self, call: Call, fate: Fate) -> Self {
        self.push(None, call, fate)
    }

    /// A row whose call is made by a subagent pinned to `caller`.
    pub fn nested_row(self, caller: &'static str, call: Call, fate: Fate) -> Self {
        self.push(Some(caller), call, fate)
    }

    fn push(mut self, caller: Option<&'static str>, mut call: Call, fate: Fate) -> Self {
        let name = format!("row{}", self.rows.len());
        let input = call.input.to_string().replace(TASK, &cue(&name));
        call.input = serde_json::from_str::<Value>(&input).unwrap();
        self.rows.push(Row { name, call, caller, fate });
        self
    }

    /// Checks every row, and returns the run with modelgate for a closer look.
    #[track_caller]
    pub fn check(self) -> Run {
        if self.rows.iter().any(|row| row.leak().is_some()) {
            self.play(Sandbox::bare(), "without modelgate", Row::leak);
        }
        let gated = (self.install)(&self.policy);
        self.play(gated, "with modelgate", |row| Some(row.fate))
    }

    #[track_caller]
    fn play(&self, mut sandbox: Sandbox, title: &str, fate: fn(&Row) -> Option<Fate>) -> Run {
        self.preparations.iter().for_each(|step| step(&mut sandbox));
        let rows = || self.rows.iter().filter_map(|row| Some((row, fate(row)?)));

        let mut session = self.session.clone();
        let mut calls = Vec::new();
        for (row, _) in rows() {
            session = session.script(&row.name, witnessed([mark(&row.name)]));
            let mut call = row.call.clone();
            if let Some(model) = row.caller {
                let caller = format!("{}-caller", row.name);
                session = session.script(&caller, witnessed([call]));
                call = agent(&cue(&caller)).with("model", model);
            }
            calls.push(call);
        }
        let run = session.script(MAIN, witnessed(calls)).run(&sandbox);

        let wrong: Vec<_> = rows()
            .filter(|(row, fate)| !row.met(*fate, &run, &sandbox))
            .map(|(row, fate)| format!("{}: not {fate:?}: {}", row.name, row.call.input))
            .collect();
        assert!(wrong.is_empty(), "{title}:\n{}{run}", wrong.join("\n"));
        run
    }
}

impl Row {
    /// What must happen without modelgate, if the row is to show that modelgate prevents it.
    fn leak(&self) -> Option<Fate> {
        match self.fate {
            Fate::Refused(model, _) | Fate::Ended(model) | Fate::Moved(model, _) => {
                Some(Fate::Runs(model))
            }
            Fate::NotLaunched(_) => Some(Fate::Launches),
            Fate::Runs(_) | Fate::Launches => None,
        }
    }

    fn met(&self, fate: Fate, run: &Run, sandbox: &Sandbox) -> bool {
        let marked = sandbox.marked(&self.name);
        let requests = run.models(&self.name).len();
        match fate {
            Fate::Runs(model) | Fate::Moved(_, model) => marked && run.ran_on(&self.name, model),
            Fate::Refused(_, code) => requests == 0 && run.refused(&self.call, code),
            Fate::Ended(model) => {
                !marked && run.ran_on(&self.name, model) && run.ended_at_first_call(&self.name)
            }
            Fate::Launches => marked,
            Fate::NotLaunched(code) => !marked && run.refused(&self.call, code),
        }
    }
}
