//! Lines of a policy that are no fault, but may do less than their author thinks.

use modelgate_core::Policy;
use modelgate_core::model::{Match, ModelId};
use modelgate_core::policy::{Layer, Role};

pub fn of(policy: &Policy) -> impl Iterator<Item = String> {
    let layers = || policy.layers().iter();
    let unknown = layers().flat_map(Layer::patterns).filter(|it| !it.covers_a_known_model());
    let unknown = unknown.map(|pattern| {
        format!("\"{pattern}\" covers none of the Claude models that modelgate knows, only ids spelt that way")
    });
    unknown.chain(layers().flat_map(aliases_without_version)).chain(refused_pin_to(policy))
}

pub fn refused_pin_to(policy: &Policy) -> Option<String> {
    let id = ModelId::new(policy.pin_to()?);
    (policy.reserves(&id) || policy.ban(&id, Role::Subagent).is_some())
        .then(|| format!("pin_to has no effect, since the policy keeps {id} out of subagents"))
}

fn aliases_without_version(layer: &Layer) -> impl Iterator<Item = String> {
    layer.aliases.iter().filter_map(|(id, target)| {
        let pattern = layer.patterns().find(|it| it.matches(target) == Match::Maybe)?;
        Some(format!(
            "the alias of \"{id}\" has no version, so \"{pattern}\" cannot tell whether it applies"
        ))
    })
}
