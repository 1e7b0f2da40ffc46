//! The documents and their editions.

use serde::Serialize;
use spirule_engine::Origin;
use utoipa::ToSchema;

use crate::Lookup;

#[derive(Debug, Serialize, ToSchema)]
#[non_exhaustive]
pub struct Specs {
    /// The digest of the catalog.
    pub catalog: String,
    /// Whether a database supplies the exact sentences.
    pub has_text: bool,
    /// The core spec, then the client APIs, the instruction sets and the extensions.
    pub documents: Vec<Spec>,
}

#[derive(Debug, Serialize, ToSchema)]
#[non_exhaustive]
pub struct Spec {
    pub name: String,
    /// `core`, `vulkan`, `opencl`, `instruction-set`, `extension`, `spirv-val` or `project`.
    #[schema(value_type = String)]
    pub kind: Origin,
    pub default_edition: String,
    /// Oldest first.
    pub editions: Vec<SpecEdition>,
}

#[derive(Debug, Serialize, ToSchema)]
#[non_exhaustive]
pub struct SpecEdition {
    pub name: String,
    pub date: Option<String>,
    pub url: Option<String>,
    /// Whether this release has reviewed it.
    pub reviewed: bool,
    /// How many of its rules are new or reworded since this release.
    pub awaiting_review: usize,
}

impl Lookup {
    pub fn specs(&self) -> Specs {
        let documents = self.documents().into_iter().map(|document| Spec {
            name: document.name().into(),
            kind: document.origin(),
            default_edition: document.edition(document.default_edition()).name().into(),
            editions: (document.editions())
                .map(|edition| SpecEdition {
                    name: edition.name().into(),
                    date: edition.date().map(Into::into),
                    url: edition.url().map(Into::into),
                    reviewed: edition.is_reviewed(),
                    awaiting_review: edition.awaiting_review(),
                })
                .collect(),
        });
        Specs {
            catalog: self.rulebook.digest().into(),
            has_text: self.has_text(),
            documents: documents.collect(),
        }
    }

    /// In the order in which readers look for them. The document of house rules has none here.
    pub(crate) fn documents(&self) -> Vec<spirule_engine::Document<'_>> {
        let mut documents: Vec<_> = self.rulebook.documents().filter(|it| it.name() != "project").collect();
        documents.sort_by_key(|document| precedence(document.origin()));
        documents
    }
}

pub(crate) fn precedence(origin: Origin) -> usize {
    let order = [Origin::Core, Origin::Vulkan, Origin::OpenCl, Origin::InstructionSet, Origin::Extension];
    order.iter().position(|known| *known == origin).unwrap_or(order.len())
}
