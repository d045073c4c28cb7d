//! The path from a root to an object, as in `cache.entries[3].owner`.

use super::graph::{Graph, Node, ROOT, Step};
use crate::text::is_identifier;

/// How many steps at each end of a long path are shown.
const SHOWN_STEPS: usize = 8;

impl Graph<'_> {
    fn show_step(&self, node: &Node) -> String {
        let state = &self.states[node.state as usize];
        let is_global = self.nodes[node.parent as usize].step == Step::Globals;
        match node.step {
            Step::Globals | Step::Contents => String::new(),
            Step::Named(name) => format!("<{name}>"),
            Step::Variable(name) => format!("->{}", state.name(name).unwrap_or("?".into())),
            Step::Field(key) => {
                match key.is_string().then(|| state.name(key.payload).ok()).flatten() {
                    Some(name) if is_identifier(&name) => {
                        format!("{}{name}", if is_global { "" } else { "." })
                    }
                    _ => format!("{}[{}]", if is_global { "_G" } else { "" }, state.show(key)),
                }
            }
        }
    }

    pub fn path_to(&self, id: u32) -> String {
        let ids = std::iter::successors(Some(id), |&id| {
            Some(self.nodes[id as usize].parent).filter(|&it| it != ROOT)
        });
        let mut steps: Vec<&Node> = ids.map(|id| &self.nodes[id as usize]).collect();
        steps.reverse();
        let show =
            |steps: &[&Node]| steps.iter().map(|node| self.show_step(node)).collect::<String>();
        let path = match steps.len().saturating_sub(2 * SHOWN_STEPS) {
            _ if steps.len() == 1 && steps[0].step == Step::Globals => "_G".into(),
            0 | 1 => show(&steps),
            left_out => format!(
                "{}<{left_out} more>{}",
                show(&steps[..SHOWN_STEPS]),
                show(&steps[SHOWN_STEPS + left_out..])
            ),
        };
        if self.states.len() > 1 { format!("state {}: {path}", steps[0].state + 1) } else { path }
    }
}
