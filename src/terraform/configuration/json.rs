//! Configuration in JSON: `.tf.json` and `.tofu.json`.

use std::sync::Arc;

use serde_json::Value as Json;

use super::{Configuration, ModuleCall, Place, Requirement, Resource, Settings};
use crate::terraform::{Mode, SyntaxError};

impl Configuration {
    pub fn from_json(text: &str, file: &str) -> Result<Self, SyntaxError> {
        let root: Json = serde_json::from_str(text)
            .map_err(|error| SyntaxError { line: error.line(), message: error.to_string() })?;
        // serde_json keeps no positions, so the line is that of the key's first mention.
        let place_of = |key: &str| {
            let offset = text.find(&format!("\"{key}\"")).unwrap_or(0);
            Place { file: file.into(), line: text[..offset].matches('\n').count() + 1 }
        };
        let mut found = Self::default();
        for mode in Mode::ALL {
            for (resource_type, named) in under(&root, mode.keyword()).flat_map(members) {
                let place = place_of(resource_type);
                let resources =
                    members(named).map(|(name, body)| resource(mode, resource_type, name, body, &place));
                found.resources.extend(resources.map(Arc::new));
            }
        }
        found.modules = under(&root, "module").flat_map(members).map(module_call).collect();
        let terraform = || under(&root, "terraform");
        for (name, body) in terraform().flat_map(|block| under(block, "required_providers")).flat_map(members)
        {
            let constraint = argument(body, "version").or(body.as_str());
            found.require(name, &Requirement::new(argument(body, "source"), constraint, place_of(name)));
        }
        found.has_root_settings = under(&root, "provider")
            .chain(terraform().flat_map(|block| under(block, "backend")))
            .next()
            .is_some();
        Ok(found)
    }
}

fn resource(mode: Mode, resource_type: &str, name: &str, body: &Json, place: &Place) -> Resource {
    let mut settings = Settings::default();
    settings.add_json(body, 0);
    Resource {
        mode,
        resource_type: resource_type.into(),
        name: name.into(),
        provider: argument(body, "provider").map(local_name),
        settings,
        place: place.clone(),
    }
}

fn module_call((name, body): (&String, &Json)) -> ModuleCall {
    let pair = |(inner, outer): (&String, &Json)| Some((local_name(inner), local_name(outer.as_str()?)));
    ModuleCall {
        name: name.clone(),
        source: argument(body, "source").map(Into::into),
        providers: under(body, "providers").next().map(|passed| members(passed).filter_map(pair).collect()),
    }
}

/// `aws` of `aws.west`.
fn local_name(reference: &str) -> String {
    reference.split(['.', '[']).next().unwrap_or_default().into()
}

fn argument<'a>(body: &'a Json, name: &str) -> Option<&'a str> {
    under(body, name).next()?.as_str()
}

/// The members of a JSON block, which may be an object or an array of objects. `//` is a comment.
fn members(block: &Json) -> impl Iterator<Item = (&String, &Json)> {
    let objects = block.as_array().map_or(std::slice::from_ref(block), Vec::as_slice);
    objects.iter().filter_map(Json::as_object).flatten().filter(|(key, _)| *key != "//")
}

fn under<'a>(block: &'a Json, name: &str) -> impl Iterator<Item = &'a Json> {
    members(block).filter(move |(key, _)| *key == name).map(|(_, value)| value)
}
