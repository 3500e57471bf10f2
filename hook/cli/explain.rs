//! `modelgate explain`.

use crate::screen::{self, BOLD, DIM, paint, verdict_style};
use crate::{Status, moment, session};
use anyhow::{Context, Result};
use clap::Args;
use jiff::Timestamp;
use modelgate::Machine;
use modelgate_core::client::catalog::Catalog;
use modelgate_core::client::payload::Payload;
use modelgate_core::client::places::Places;
use modelgate_core::client::settings::Settings;
use modelgate_core::decision::log::Cause;
use modelgate_core::facts::Facts;
use modelgate_core::host::limit::PAYLOAD_READ_BYTES;
use modelgate_core::host::text::{decode, shown};
use modelgate_core::{Decision, Policy, decide};
use std::io::{self, Read};
use std::path::PathBuf;

/// Show the verdict on a hook payload, each finding, and the witness behind it
#[derive(Args)]
#[command(after_help = r#"Examples:
  modelgate explain payload.json --policy draft.toml --now 2026-09-01
  echo '{"hook_event_name":"PreToolUse","model":"claude-fable-5","tool_name":"Agent","tool_input":{}}' | modelgate explain"#)]
pub struct Explain {
    /// The payload [default: standard input]
    file: Option<PathBuf>,
    /// Print {verdict, seatModel, tool, violations, advisories, spawns, movedTo, failedOpen}
    #[arg(long)]
    json: bool,
    /// Judge at this time
    #[arg(long, value_name = "TIME", value_parser = moment::parse)]
    now: Option<Timestamp>,
    /// Judge under this policy alone
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
}

impl Explain {
    pub fn run(self) -> Result<Status> {
        let decision = self.judge(&self.read()?)?;
        if self.json {
            screen::json(&decision.report())?;
        } else {
            show(&decision);
        }
        Ok(Status::Fine)
    }

    fn read(&self) -> Result<Vec<u8>> {
        let source: Box<dyn Read> = match self.file.as_ref().filter(|file| *file != "-") {
            Some(file) => Box::new(
                std::fs::File::open(file)
                    .with_context(|| format!("cannot read {}", file.display()))?,
            ),
            None => Box::new(io::stdin()),
        };
        let mut bytes = Vec::new();
        source
            .take(PAYLOAD_READ_BYTES)
            .read_to_end(&mut bytes)
            .context("cannot read the payload")?;
        Ok(bytes)
    }

    fn judge(&self, bytes: &[u8]) -> Result<Decision> {
        let chosen = self.policy.as_deref().map(|file| session::policy(Some(file))).transpose()?;
        let (machine, text) = (Machine::for_replay(), decode(bytes));
        let Some(mut payload) = Payload::parse(&text) else {
            let syntax =
                modelgate_core::host::json::Json::parse(&text).err().map(|error| error.to_string());
            screen::complain(
                "warning",
                format_args!(
                    "not a hook payload: {}",
                    syntax.as_deref().unwrap_or("it has no hook_event_name")
                ),
            );
            return Ok(Decision::failed_open(Cause::MalformedPayload, &machine));
        };
        payload.cwd = payload.cwd.or_else(|| std::env::current_dir().ok());
        let catalog = Catalog::new(&machine, Places::of(&machine, &payload));
        machine.set_vars(Settings::load(&machine, catalog.places()).variables());
        let policy = chosen.unwrap_or_else(|| Policy::load(&machine, catalog.places()));
        session::faults(&policy).for_each(|fault| screen::complain("warning", fault));
        let mut facts = Facts::gather(&payload, &policy, &catalog);
        facts.now = self.now.unwrap_or(facts.now);
        Ok(decide(facts, &policy, catalog.places()))
    }
}

fn show(decision: &Decision) {
    let row = |label: &str, text: String| say!("  {} {text}", paint(DIM, format!("{label:<8}")));
    let stop =
        if decision.findings.iter().any(|finding| finding.ends_turn()) { " and stop" } else { "" };
    let verdict = paint(verdict_style(decision.verdict()), format!("{}{stop}", decision.verdict()));
    say!(
        "{}",
        format!(
            "{verdict}  {} {}",
            decision.event,
            decision.tool.as_deref().map(shown).unwrap_or_default()
        )
        .trim_end()
    );
    if let Some(cause) = decision.cause() {
        row("open", format!("It fails open: {cause}."));
    }
    decision.seat.iter().for_each(|seat| row("seat", seat.to_string()));
    for witness in &decision.witnesses {
        row("witness", format!("{}, per {}", witness.model, witness.evidence));
    }
    for (spawn, resolution) in &decision.spawns {
        let model = resolution
            .model
            .as_ref()
            .map_or("a model that cannot be known yet".into(), ToString::to_string);
        row("spawn", format!("{spawn} gets {model}"));
        resolution.chain.iter().for_each(|step| row("", format!("- {step}")));
    }
    if let Some(model) = decision.for_mod.as_ref().and_then(|it| it.model.as_deref()) {
        row("moved", format!("it runs on {} instead", shown(model)));
    }
    if let Some(text) = decision.for_mod.as_ref().and_then(|it| it.text.as_deref()) {
        say!("\n{text}");
    }
    for finding in &decision.findings {
        say!(
            "\n{} ({}, {} policy)\n  {}",
            paint(BOLD, finding.code),
            finding.verdict,
            finding.layer,
            finding.message()
        );
    }
}
