//! What a variable may be: its initial value, with whatever is later assigned to its fields.

use super::evaluate::{Evaluator, Outcome, is_nothing, unknown};
use super::value::{Value, Values};
use crate::host::limit::Limit;
use oxc_ast::AstKind;
use oxc_ast::ast::{BindingPattern, Expression, IdentifierReference, MemberExpression};
use oxc_semantic::{NodeId, Semantic, SymbolId};
use oxc_span::GetSpan;
use std::sync::Arc;

/// What one use of a variable does to the object in it.
enum Change<'s, 'a> {
    Field(&'s str, &'s Expression<'a>),
    Unseen,
}

impl<'s, 'a> Evaluator<'s, 'a> {
    pub fn variable(&mut self, name: &IdentifierReference) -> Outcome {
        let semantic = self.semantic;
        let symbol = semantic.scoping().get_reference(name.reference_id()).symbol_id();
        match (symbol, name.name.as_str()) {
            (None, "undefined") => return Ok(vec![Value::Nothing]),
            (None, "args") | (Some(_), _) => {}
            (None, _) => return Ok(unknown()),
        }
        if let Some(values) = self.known.get(&symbol) {
            return Ok(values.clone());
        }
        // A variable that is defined by itself meets this entry.
        self.known.insert(symbol, unknown());
        let (mut values, uses) = match symbol {
            Some(symbol) => (
                self.declared(symbol)?,
                semantic.symbol_references(symbol).map(|used| used.node_id()).collect(),
            ),
            None => (self.args.clone(), uses_of_global("args", semantic)),
        };
        for change in uses.into_iter().filter_map(|used| change(used, semantic)) {
            self.apply(&change, &mut values)?;
        }
        self.known.insert(symbol, values.clone());
        Ok(values)
    }

    /// The initial value of a variable that is never assigned again.
    fn declared(&mut self, symbol: SymbolId) -> Outcome {
        let AstKind::VariableDeclarator(declarator) =
            self.semantic.symbol_declaration(symbol).kind()
        else {
            return Ok(unknown());
        };
        let Some(init) =
            declarator.init.as_ref().filter(|_| !self.semantic.scoping().symbol_is_mutated(symbol))
        else {
            return Ok(unknown());
        };
        let values = self.values(init)?;
        Ok(self.bound(&declarator.id, symbol, values)?.unwrap_or_else(unknown))
    }

    /// What `symbol` gets when `pattern` takes `values` apart.
    fn bound(
        &mut self,
        pattern: &BindingPattern<'a>,
        symbol: SymbolId,
        values: Values,
    ) -> Result<Option<Values>, Limit> {
        self.effort.spend(1)?;
        match pattern {
            BindingPattern::BindingIdentifier(name) => {
                Ok((name.symbol_id() == symbol).then_some(values))
            }
            BindingPattern::AssignmentPattern(default) => {
                let values = self.fallback(values, is_nothing, &default.right)?;
                self.bound(&default.left, symbol, values)
            }
            BindingPattern::ObjectPattern(object) => {
                for property in &object.properties {
                    let key = self.key(&property.key)?;
                    let fields = self.fields(&values, key.as_deref())?;
                    if let Some(found) = self.bound(&property.value, symbol, fields)? {
                        return Ok(Some(found));
                    }
                }
                Ok(None)
            }
            BindingPattern::ArrayPattern(_) => Ok(None),
        }
    }

    /// When an assignment runs is not followed, so a field may be anything that it is ever given.
    fn apply(&mut self, change: &Change<'s, 'a>, values: &mut Values) -> Result<(), Limit> {
        for value in values {
            self.effort.spend(value.weight())?;
            let earlier = if let Change::Field(key, _) = change { value.field(key) } else { None };
            match (value, change) {
                (Value::Object(object), Change::Field(key, assigned)) => {
                    let earlier =
                        earlier.into_iter().flatten().filter(|value| *value != Value::Nothing);
                    Arc::make_mut(object).set(key, earlier.chain(self.values(assigned)?).collect());
                }
                (Value::Object(object), Change::Unseen) => Arc::make_mut(object).leave_open(),
                _ => {}
            }
        }
        Ok(())
    }
}

/// Each place that names the global. A local of that name is another thing.
pub(super) fn uses_of_global(name: &str, semantic: &Semantic) -> Vec<NodeId> {
    let globals = semantic.scoping().root_unresolved_references().iter();
    let references =
        globals.filter(|(global, _)| global.as_str() == name).flat_map(|(_, ids)| ids.iter());
    references.map(|&id| semantic.scoping().get_reference(id).node_id()).collect()
}

fn change<'s, 'a>(used_at: NodeId, semantic: &'s Semantic<'a>) -> Option<Change<'s, 'a>> {
    let nodes = semantic.nodes();
    let (used, parent) = (nodes.kind(used_at).span(), nodes.parent_node(used_at));
    match (parent.kind(), nodes.parent_kind(parent.id())) {
        (AstKind::CallExpression(call), _)
            if call.callee.is_specific_member_access("Object", "assign") =>
        {
            call.arguments.first().filter(|target| target.span() == used).map(|_| Change::Unseen)
        }
        // The script's own functions may fill in what they are handed.
        (AstKind::CallExpression(call), _) => {
            let owner = call.callee.as_member_expression().map_or(&call.callee, |it| it.object());
            let owner = owner.get_identifier_reference()?.reference_id();
            semantic.scoping().get_reference(owner).symbol_id().map(|_| Change::Unseen)
        }
        (kind, AstKind::AssignmentExpression(assignment))
            if assignment.left.span() == kind.span() =>
        {
            let member = assignment
                .left
                .as_member_expression()
                .filter(|member| member.object().span() == used)?;
            Some(
                MemberExpression::static_property_name(member)
                    .map_or(Change::Unseen, |key| Change::Field(key, &assignment.right)),
            )
        }
        _ => None,
    }
}
