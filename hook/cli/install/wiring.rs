//! Adds and removes modelgate's entries in a settings file, leaving every other byte alone.

use anyhow::{Context, Result, bail};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use modelgate::platform::{Invocation, Os};
use modelgate_core::Host;
use modelgate_core::client::release::Release;
use modelgate_core::client::settings::{EVENTS, Entry, SettingsFile, hook_program, is_wanted};
use modelgate_core::host::json::Json;
use std::path::Path;

/// The text of `file` with exactly one sound entry for `hook` at each event that `client` has.
pub fn wired(
    file: &SettingsFile,
    hook: &str,
    client: Option<Release>,
    host: &dyn Host,
) -> Result<String> {
    let (root, top) = parse(file)?;
    let hooks = property(&top, "hooks")
        .unwrap_or_else(|| top.append("hooks", CstInputValue::Object(Vec::new())));
    let hooks = hooks
        .object_value()
        .with_context(|| format!("{}: \"hooks\" is not an object", file.path.display()))?;
    let os = Os::of_full_path(hook).unwrap_or(Os::THIS);
    let invocation =
        os.invocation(hook).with_context(|| format!("a settings file cannot name {hook}"))?;
    let is_sound = |entry: &Entry| {
        let depends_on_shell = os == Os::Windows && entry.hook.get("args").is_none();
        entry.flaw.is_none() && entry.program == Path::new(hook) && !depends_on_shell
    };
    for (event, matcher) in EVENTS {
        if !is_wanted(event, client) {
            if let Some(groups) = property(&hooks, event) {
                clear(groups);
            }
            continue;
        }
        if matches!(file.entries(host, event).as_slice(), [only] if is_sound(only)) {
            continue;
        }
        let groups = property(&hooks, event)
            .unwrap_or_else(|| hooks.append(event, CstInputValue::Array(Vec::new())));
        remove_from(&groups);
        let groups = groups
            .array_value()
            .with_context(|| format!("{}: \"{event}\" is not a list", file.path.display()))?;
        groups.append(group(&invocation, matcher));
    }
    Ok(root.to_string())
}

/// The text of `file` without modelgate's entries, nor the lists that only they filled.
pub fn unwired(file: &SettingsFile) -> Result<String> {
    let (root, top) = parse(file)?;
    let Some((hooks, events)) =
        property(&top, "hooks").and_then(|hooks| Some((hooks.clone(), hooks.object_value()?)))
    else {
        return Ok(file.text.clone());
    };
    let mut emptied = false;
    for event in events.properties() {
        emptied |= clear(event);
    }
    if emptied && events.properties().is_empty() {
        hooks.remove();
    }
    Ok(root.to_string())
}

/// Takes modelgate's entries out of an event. True if that left none, so that the event went too.
fn clear(event: CstObjectProp) -> bool {
    let is_emptied = remove_from(&event)
        && event.array_value().is_some_and(|groups| groups.elements().is_empty());
    if is_emptied {
        event.remove();
    }
    is_emptied
}

fn parse(file: &SettingsFile) -> Result<(CstRootNode, CstObject)> {
    // The editor would take comments and trailing commas; the client does not.
    if let Err(error) = file.json() {
        bail!("{} is not valid JSON: {error}", file.path.display());
    }
    let root = CstRootNode::parse(&file.text, &ParseOptions::default())
        .with_context(|| format!("cannot edit {}", file.path.display()))?;
    let top = root
        .object_value_or_create()
        .with_context(|| format!("{} does not hold a JSON object", file.path.display()))?;
    Ok((root, top))
}

/// Of two properties with one name, the client reads the last.
fn property(object: &CstObject, name: &str) -> Option<CstObjectProp> {
    object
        .properties()
        .into_iter()
        .rfind(|property| property.decoded_name().as_deref() == Some(name))
}

/// Takes modelgate's entries out of one event's groups. True if there were any.
fn remove_from(event: &CstObjectProp) -> bool {
    let is_ours =
        |hook: &CstNode| Json::parse(&hook.to_string()).ok().and_then(hook_program).is_some();
    let mut removed = false;
    for group in event.array_value().map(|groups| groups.elements()).unwrap_or_default() {
        let hooks = group.as_object().and_then(|group| property(&group, "hooks")?.array_value());
        let (ours, others): (Vec<_>, Vec<_>) =
            hooks.map(|hooks| hooks.elements()).unwrap_or_default().into_iter().partition(is_ours);
        removed |= !ours.is_empty();
        if !ours.is_empty() && others.is_empty() {
            group.remove();
        } else {
            ours.into_iter().for_each(CstNode::remove);
        }
    }
    removed
}

fn group(invocation: &Invocation, matcher: Option<&str>) -> CstInputValue {
    let field = |name: &str, value: CstInputValue| (name.to_owned(), value);
    let mut entry = vec![field("type", "command".into())];
    match invocation {
        Invocation::Direct(path) => entry.extend([
            field("command", path.as_str().into()),
            field("args", CstInputValue::Array(Vec::new())),
        ]),
        Invocation::Shell(command) => entry.push(field("command", command.as_str().into())),
    }
    let hooks = field("hooks", CstInputValue::Array(vec![CstInputValue::Object(entry)]));
    let matcher = matcher.map(|matcher| field("matcher", matcher.into()));
    CstInputValue::Object(matcher.into_iter().chain([hooks]).collect())
}
