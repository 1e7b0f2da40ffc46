//! The instructions that refer to an id.

use std::cell::OnceCell;

use super::Facts;
use crate::Graph;
use crate::grammar::tables::NONE;

/// Checks ask about few ids. Searching the words for each is far cheaper than indexing every use.
const SEARCHES: usize = 8;

#[derive(Default)]
pub(super) struct Users {
    searched: [OnceCell<(u32, Vec<u32>)>; SEARCHES],
    all: OnceCell<Graph>,
}

impl Facts<'_> {
    /// The instructions that refer to a defined id, in module order, each once.
    pub fn users(&self, id: u32) -> &[u32] {
        let Some(index) = self.module.definition_index(id) else { return &[] };
        let mut searched = self.users.searched.iter().map(|slot| slot.get_or_init(|| (id, self.search(id))));
        match searched.find(|(its, _)| *its == id) {
            Some((_, users)) => users,
            None => self.users.all.get_or_init(|| self.index_users()).edges(index as u32),
        }
    }

    fn search(&self, id: u32) -> Vec<u32> {
        let uses = self.module.uses_of(0..self.rows.len(), |word| word == id);
        let mut users: Vec<_> = uses.map(|(user, _)| user as u32).collect();
        users.dedup();
        users
    }

    fn index_users(&self) -> Graph {
        let (mut edges, mut last_user) = (Vec::new(), vec![NONE; self.rows.len()]);
        for instruction in self.module.instructions() {
            let user = instruction.index() as u32;
            for used in instruction.used_ids().filter_map(|id| self.module.definition_index(id)) {
                if std::mem::replace(&mut last_user[used], user) != user {
                    edges.push((used as u32, user));
                }
            }
        }
        Graph::new(self.rows.len(), &edges)
    }
}
