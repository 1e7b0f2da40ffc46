//! How jobs and their answers name a buffer, an image or an attachment.

use std::fmt;

/// Which resource is meant: a descriptor, a buffer that only has a name, or an attachment. With no field at all, it is
/// the depth attachment.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, utoipa::ToSchema)]
#[schema(as = ResourcePlace)]
#[non_exhaustive]
pub struct Place {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub set: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub binding: Option<u32>,
    /// The index in an array of descriptors.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub element: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The output location of a colour attachment.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<u32>,
}

impl Place {
    pub(crate) fn descriptor((set, binding): (u32, u32), element: Option<u32>) -> Self {
        Self { set: Some(set), binding: Some(binding), element, ..Self::default() }
    }

    pub(crate) fn named(name: Option<String>) -> Self {
        Self { name, ..Self::default() }
    }

    pub(crate) fn attachment(location: Option<u32>) -> Self {
        Self { location, ..Self::default() }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.set.zip(self.binding), &self.name, self.location) {
            (Some((set, binding)), ..) => {
                write!(f, "set {set}, binding {binding}")?;
                self.element.map_or(Ok(()), |element| write!(f, ", element {element}"))
            }
            (_, Some(name), _) => write!(f, "buffer {name:?}"),
            (.., Some(location)) => write!(f, "attachment {location}"),
            _ => f.write_str("the depth attachment"),
        }
    }
}
