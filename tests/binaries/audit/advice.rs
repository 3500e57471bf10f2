//! Advice can be followed, whatever the policy file holds.

use super::*;

/// Each kind of advice has a cause here, and only three are shown.
fn histories() -> [Home; 2] {
    let (dear, wide) = (Home::new(), Home::new());
    let fallback = json!({"type": "system", "subtype": "model_fallback", "originalModel": FABLE, "fallbackModel": OPUS});
    write(&dear, "s", &[plain(1, FABLE), fallback, million(2, OPUS)]);
    write(&dear, "s/subagents/agent-a", &[million(3, FABLE)]);
    write(&dear, "s/subagents/agent-b", &[million(4, "claude-opus-5")]);
    write(&wide, "s", &[plain(1, SONNET)]);
    (2..9).for_each(|id| write(&wide, &format!("s/subagents/agent-a{id}"), &[million(id, HAIKU)]));
    [dear, wide]
}

fn advice(home: &Home, policy: &str) -> Vec<Value> {
    home.write(POLICY, policy).cli("audit --json").json()["advice"].as_array().unwrap().clone()
}

/// Does as the advice says, in its order.
fn followed(policy: &str, advice: &Value) -> String {
    let mut lines: Vec<_> = policy.lines().map(str::to_owned).collect();
    for edit in advice["edits"].as_array().unwrap() {
        let [line, last] = ["line", "last_line"].map(|it| edit[it].as_u64().unwrap_or(0) as usize);
        let text = edit["text"].as_str().unwrap().to_owned();
        match edit["action"].as_str().unwrap() {
            "replace" => drop(lines.splice(line - 1..last, [text])),
            "add_below" | "add_at_top" => lines.insert(line, text),
            "set_in_braces" => {
                lines[line - 1] = lines[line - 1].replace('{', &format!("{{{text},"))
            }
            action => panic!("{action}"),
        }
    }
    lines.join("\n")
}

#[test]
fn followed_advice_gives_a_sound_policy_that_needs_it_no_more() {
    let policies = [
        "",
        include_str!("../../../hook/cli/starter.toml"),
        "[subagents]\npin_to = 'opus'\n[budget]\nagents = 25 # a [ comment",
        "subagents.pin_to = 'opus'\nbudget . \"agents\" = 25\nbanned = ['opus-4-1']",
        "subagents.exempt = ['fork']\nbudget.usd = 20\n[session]\nallowed = ['opus', 'fable', 'sonnet']",
        "banned = [\n 'opus-4-1', # old\n]\n[ Subagents ]\nallowed = [\n 'opus',\n 'sonnet',\n 'haiku',\n]\n[budget]",
        "subagents = { exempt = ['fork'] }\r\nbudget = { usd = 20 }\r\n",
    ];
    for (home, least) in histories().iter().zip([3, 1]) {
        for policy in policies {
            let all = advice(home, policy);
            assert_eq!(all.len(), least, "{policy}: {all:?}");
            for it in all {
                let edited = followed(policy, &it);
                let again = advice(home, &edited);
                assert_eq!(home.cli("policy check").code, 0, "{edited}");
                assert!(again.iter().all(|other| other["policy"] != it["policy"]), "{edited}");
            }
        }
    }
}

#[test]
fn advice_names_the_lines_and_keeps_what_they_refuse() {
    let [home, _] = histories();
    let policy =
        "banned = ['opus-4-1']\n[subagents]\nallowed = [\n'opus', 'sonnet>=5']\npin_to = 'opus'";
    let out = home.write(POLICY, policy).cli("audit").out;
    let narrowed = r#"
  Replace line 5 with:
    pin_to = "sonnet"
  Replace lines 3 to 4 with:
    allowed = ["sonnet>=5"]
  Would have moved 2 agents to claude-sonnet-5-6"#;
    let banned = "Replace line 1 with:\n    banned = [\"opus-4-1\", \"opus-4-7\"]";
    assert!(out.contains(narrowed) && out.contains(banned), "{out}");
}

#[test]
fn advice_is_judged_with_the_rest_of_the_file() {
    let [dear, wide] = histories();
    assert!(advice(&wide, "rules.MODELBUDGET_AGENTS = 'off'").is_empty());
    let cheapest = &advice(&dear, "subagents.pin_to = 'haiku'")[0];
    assert_eq!(cheapest["moved"]["to"], "claude-haiku-5-5");
    assert_eq!(
        column(&cheapest["edits"], "text"),
        json!([r#"subagents.allowed = ["sonnet", "haiku"]"#])
    );
}
