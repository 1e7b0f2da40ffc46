//! Full-text search over the sentences.

use crate::{Error, Store};

impl Store {
    /// The id and edition of each sentence that has all the words in some form, the best first.
    pub fn search(&self, words: &[&str]) -> Result<Vec<(String, String)>, Error> {
        if words.is_empty() {
            return Ok(Vec::new());
        }
        // Between quotes, nothing is an operator of FTS5.
        let quoted: Vec<_> =
            words.iter().map(|word| format!("\"{}\"", word.replace(['"', '\0'], " "))).collect();
        let query = sqlx::query_as(
            "SELECT s.id, e.name FROM wordings_search
             JOIN wordings w ON w.key = wordings_search.rowid
             JOIN sentences s ON s.key = w.sentence
             JOIN editions e ON e.document = s.document AND w.editions >> e.position & 1
             WHERE wordings_search MATCH ? ORDER BY rank, s.key",
        );
        self.run(async |connection| Ok(query.bind(quoted.join(" ")).fetch_all(connection).await?))
    }
}
