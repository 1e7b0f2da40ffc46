//! A job's buffers and push constants.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::numbers::{Expected, JobError, pack, require};
use crate::place::Place;
use crate::values::{JsonValue, Scalar, Tolerance};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Buffer {
    #[serde(default)]
    pub set: u32,
    /// A buffer without one is only reached by its address.
    pub binding: Option<u32>,
    /// The index in an array of descriptors.
    pub element: Option<u32>,
    /// What `address_of` calls it.
    pub name: Option<String>,
    #[serde(rename = "type")]
    pub scalar: Scalar,
    #[serde(default)]
    #[schema(value_type = Vec<JsonValue>)]
    values: Vec<Value>,
    count: Option<u64>,
    #[serde(default)]
    pub fields: Vec<Field>,
    /// The first values after the run; `null` stands for any.
    #[serde(default)]
    #[schema(value_type = Vec<Option<JsonValue>>)]
    expect: Vec<Value>,
    #[serde(default)]
    pub tolerance: Tolerance,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct PushConstants {
    #[serde(rename = "type")]
    scalar: Option<Scalar>,
    #[serde(default)]
    #[schema(value_type = Vec<JsonValue>)]
    values: Vec<Value>,
    #[serde(default)]
    pub fields: Vec<Field>,
}

/// Values of another type, or a buffer's address, written over the bytes from `at` on.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Field {
    pub at: u32,
    #[serde(rename = "type")]
    scalar: Option<Scalar>,
    #[serde(default)]
    #[schema(value_type = Vec<JsonValue>)]
    values: Vec<Value>,
    /// The name of a buffer.
    pub address_of: Option<String>,
    /// The bytes to add to the address.
    #[serde(default)]
    pub offset: u32,
}

impl Field {
    fn check(&self, owner: &str) -> Result<(), JobError> {
        let is_address = self.address_of.is_some() && self.scalar.is_none() && self.values.is_empty();
        let is_values = self.address_of.is_none() && self.scalar.is_some() && self.offset == 0;
        let owner = format!("the field at byte {} of {owner}", self.at);
        require(is_address || is_values, &owner, "needs either a type and values, or address_of")
    }

    fn end(&self) -> u64 {
        u64::from(self.at) + self.scalar.map_or(8, |scalar| (scalar.size() * self.values.len()) as u64)
    }
}

/// `values`, then zeros up to `size`, with the fields' values over them.
fn bytes(mut values: Vec<u8>, size: u64, fields: &[Field], owner: &str) -> Result<Vec<u8>, JobError> {
    values.resize(size as usize, 0);
    for field in fields {
        let own = field.scalar.map_or(Ok(vec![0; 8]), |scalar| pack(scalar, &field.values, owner))?;
        values[field.at as usize..][..own.len()].copy_from_slice(&own);
    }
    Ok(values)
}

fn end(fields: &[Field]) -> u64 {
    fields.iter().map(Field::end).max().unwrap_or(0)
}

impl PushConstants {
    pub const NAME: &str = "push_constants";

    pub(super) fn check(&self) -> Result<(), JobError> {
        require(
            self.scalar.is_some() || self.values.is_empty(),
            Self::NAME,
            "has values, and so needs a type",
        )?;
        self.fields.iter().try_for_each(|field| field.check(Self::NAME))
    }

    pub fn size(&self) -> u64 {
        end(&self.fields).max(self.scalar.map_or(0, |scalar| scalar.size() * self.values.len()) as u64)
    }

    /// Check [`Self::size`] first.
    pub fn bytes(&self) -> Result<Vec<u8>, JobError> {
        let values = pack(self.scalar.unwrap_or(Scalar::U8), &self.values, Self::NAME)?;
        bytes(values, self.size(), &self.fields, Self::NAME)
    }
}

impl Buffer {
    pub(super) fn check(&self) -> Result<(), JobError> {
        require(self.binding.is_some() || self.name.is_some(), "a buffer", "needs a binding or a name")?;
        let owner = self.owner();
        self.fields.iter().try_for_each(|field| field.check(&owner))?;
        require(self.count() > 0, &owner, "is empty: give it values or a count")?;
        let given = self.values.len().max(self.expect.len()) as u64;
        require(given <= self.count(), &owner, "has more values or expected values than its count")?;
        require(end(&self.fields) <= self.size(), &owner, "has a field that ends past its count")
    }

    pub fn place(&self) -> Place {
        let bound = self.binding.map(|binding| Place::descriptor((self.set, binding), self.element));
        Place { name: self.name.clone(), ..bound.unwrap_or_default() }
    }

    /// What messages call it.
    pub fn owner(&self) -> String {
        format!("the {}{}", if self.binding.is_some() { "buffer at " } else { "" }, self.place())
    }

    fn count(&self) -> u64 {
        let given = self.values.len().max(self.expect.len()) as u64;
        self.count.unwrap_or(given.max(end(&self.fields).div_ceil(self.scalar.size() as u64)))
    }

    pub fn size(&self) -> u64 {
        self.count().saturating_mul(self.scalar.size() as u64)
    }

    /// Check [`Self::size`] first.
    pub fn bytes(&self) -> Result<Vec<u8>, JobError> {
        let owner = self.owner();
        bytes(pack(self.scalar, &self.values, &owner)?, self.size(), &self.fields, &owner)
    }

    pub fn expected(&self) -> Result<Expected, JobError> {
        Expected::new(self.scalar, &self.expect, &self.owner())
    }
}
