//! The values of `[budget]`.

use modelgate_core::Policy;
use modelgate_core::policy::{Budget, Layer};

fn layer(lines: &str) -> Layer {
    Policy::from_text(&format!("[budget]\n{lines}")).layers()[0].clone()
}

#[test]
fn limits_are_read_as_people_type_them() {
    let expected = Budget { agents: Some(25), usd: Some(20.0), quota: Some(90.0) };
    for lines in [
        "agents = 25\nusd = 20\nquota = 90",
        "agents = 25.0\nusd = 20.00\nquota = 90.0",
        "Agents = '25'\nUSD = '$20'\nquota = '90%'",
        "agents = 2_5\nusd = '20 USD'\nquota = ' 90 % '",
    ] {
        let layer = layer(lines);
        assert_eq!((layer.budget, layer.faults.len()), (expected, 0), "{lines}");
    }
    let none = Budget { agents: Some(0), usd: Some(0.0), quota: Some(0.0) };
    assert_eq!(layer("agents = 0\nusd = 0\nquota = 0").budget, none);
    assert_eq!(layer("quota = 1").budget.quota, Some(1.0));
    assert_eq!(layer("quota = '0.9%'").budget.quota, Some(0.9));
    assert_eq!(layer("").budget, Budget::default());
}

#[test]
fn a_value_that_makes_no_sense_is_a_fault_at_its_place() {
    let for_any = ["-1", "nan", "inf", "-inf", "1e999", "'inf'", "true", "[5]", "'many'", "''"];
    let own = [
        ("agents", vec!["2.5", "99999999999", "'$5'"]),
        ("usd", vec!["'20%'", "'€20'", "'1,000'", "'-$5'"]),
        ("quota", vec!["101", "100.5", "'120%'", "0.9", "1.0", "'0.9'"]),
    ];
    for (key, values) in own {
        for value in values.into_iter().chain(for_any) {
            let layer = layer(&format!("{key} = {value}"));
            let places: Vec<_> = layer.faults.iter().map(|at| (at.line, at.column)).collect();
            assert_eq!(places, [(2, key.len() + 4)], "{key} = {value}");
            assert_eq!(layer.budget, Budget::default(), "{key} = {value}");
        }
    }
    assert!(layer("quota = 0.9").faults[0].message.contains("write 90 for 90%"));
}

#[test]
fn a_limit_with_a_slip_in_it_is_reported_and_still_holds() {
    let layer = layer("usd = $20\nquota = 90%\nagents = 5\nagents = 50");
    assert_eq!(layer.budget, Budget { agents: Some(5), usd: Some(20.0), quota: Some(90.0) });
    assert!(!layer.faults.is_empty());
}
