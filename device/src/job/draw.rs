//! What a job says of a draw.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::images::Image;
use crate::values::JsonValue;

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Draw {
    /// The width and height of the attachments.
    #[schema(min_items = 2, max_items = 2)]
    pub size: Option<[u32; 2]>,
    /// The layers of the attachments, for stages that write `Layer`.
    pub layers: Option<u32>,
    pub topology: Option<Topology>,
    /// The vertices in a patch, where there are tessellation stages.
    pub patch_points: Option<u32>,
    pub vertices: Option<u32>,
    pub instances: Option<u32>,
    pub indices: Vec<u32>,
    /// Without the list, the vertex stage's inputs are made up.
    pub attributes: Option<Vec<Attribute>>,
    /// An output that is not listed gets an attachment too.
    pub attachments: Vec<Image>,
}

/// What the vertex stage reads at one location.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Attribute {
    pub location: u32,
    /// The components of each vertex in turn, of the input's own type.
    #[schema(value_type = Vec<JsonValue>)]
    pub values: Vec<Value>,
    #[serde(default)]
    pub per_instance: bool,
}

/// Each has the number of its `VkPrimitiveTopology`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Topology {
    PointList = 0,
    LineList = 1,
    LineStrip = 2,
    TriangleList = 3,
    TriangleStrip = 4,
    LineListWithAdjacency = 6,
    TriangleListWithAdjacency = 8,
    PatchList = 10,
}
