//! Errors that another program retells in a form of its own, with what that form adds about them.

mod crossplane;
mod list;
pub mod log;
mod pulumi;

use super::{Block, Line, block};
use crate::terraform::{Provider, ResourceAddress};

/// What is known of an error from the lines around it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Origin {
    pub resource: Option<ResourceAddress>,
    pub provider: Option<Provider>,
    /// The name of the call to the provider that failed.
    pub call: Option<String>,
    /// Whether Pulumi or Crossplane made the call.
    pub is_bridged: bool,
}

/// Lines that a carrier has claimed, as Terraform would print them.
struct Section<'a> {
    origin: Origin,
    lines: Vec<Line<'a>>,
    /// How many of the lane's lines it stands for.
    length: usize,
}

/// Each is given the rest of a lane, and claims its first lines or none.
type Carrier = for<'a> fn(&[Line<'a>]) -> Option<Section<'a>>;

const CARRIERS: &[Carrier] = &[pulumi::section, crossplane::section, list::section];

/// Splits a lane into blocks, the carried errors in it too.
pub(super) fn blocks(lane: &[Line<'_>]) -> Vec<Block> {
    let mut blocks = Vec::new();
    let (mut plain_start, mut at) = (0, 0);
    while at < lane.len() {
        let Some(section) = CARRIERS.iter().find_map(|carrier| carrier(&lane[at..])) else {
            at += 1;
            continue;
        };
        blocks.extend(block::split(&lane[plain_start..at]));
        let carried = block::split(&section.lines).into_iter();
        blocks.extend(carried.map(|block| Block { origin: section.origin.clone(), ..block }));
        at += section.length;
        plain_start = at;
    }
    blocks.extend(block::split(&lane[plain_start..]));
    for block in blocks.iter_mut().filter(|block| block.origin == Origin::default()) {
        block.origin = pulumi::origin_by_urn(&block.text).unwrap_or_default();
    }
    blocks
}

impl<'a> Line<'a> {
    /// The line that opens an error with this summary, in the same unit.
    fn error(&self, summary: &str) -> Self {
        Self { unit: self.unit, text: format!("Error: {summary}").into() }
    }
}
