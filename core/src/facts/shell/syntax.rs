//! Shell text as a tree, with the grammar's known slips set right.

use crate::host::limit::Limit;
use tree_sitter::{Node, Parser, Tree};

const MOST_REPAIRS: usize = 64;

/// The tree, and the text that it is of. That text runs the same commands as `script`.
pub(super) fn parse(script: &str) -> Result<(Tree, String), Limit> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).map_err(|_| Limit::Effort)?;
    // The grammar would join a line that begins with a backslash, as `\claude` does, to the one before.
    let mut script = script.replace("\n\\", "\n \\");
    for _ in 0..MOST_REPAIRS {
        let tree = parser.parse(&script, None).ok_or(Limit::Effort)?;
        match false_heredoc_end(&tree, &script) {
            Some(offset) => script.insert(offset, '_'),
            None => return Ok((tree, script)),
        }
    }
    Err(Limit::Effort)
}

pub(super) fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}

/// The grammar ends a here-document at any line that begins with the delimiter, after any indent.
fn false_heredoc_end(tree: &Tree, script: &str) -> Option<usize> {
    let mut pending = vec![tree.root_node()];
    while let Some(node) = pending.pop().filter(|_| script.contains("<<")) {
        if node.kind() == "heredoc_end" && !node.byte_range().is_empty() {
            let (before, after) =
                (script.get(..node.start_byte())?, script.get(node.end_byte()..)?);
            let is_alone = before.trim_end_matches('\t').ends_with('\n')
                && (after.is_empty() || after.starts_with(['\n', '\r', ')', '`']));
            if !is_alone {
                return Some(node.start_byte());
            }
        }
        pending.extend(children(node).into_iter().rev());
    }
    None
}
