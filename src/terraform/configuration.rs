//! What one configuration file declares: resources, module calls and provider sources.

use hcl_edit::expr::{Expression, ObjectKey};
use hcl_edit::structure::Block;
use serde_json::Value as Json;

use super::hcl::Document;
use super::{Mode, Provider, SyntaxError};

#[derive(Debug, Default)]
pub struct Configuration {
    pub resources: Vec<Resource>,
    pub modules: Vec<ModuleCall>,
    /// Local names from `required_providers`, with their sources.
    pub providers: Vec<(String, Provider)>,
}

#[derive(Debug)]
pub struct Resource {
    pub mode: Mode,
    pub resource_type: String,
    pub name: String,
    /// The local name from the `provider` argument, if there is one.
    provider: Option<String>,
    pub line: usize,
}

#[derive(Debug)]
pub struct ModuleCall {
    pub name: String,
    pub source: String,
    /// The `providers` argument: the module's local names, each with the caller's.
    pub providers: Vec<(String, String)>,
}

impl Resource {
    /// The local name of the provider that serves this resource.
    pub fn provider_name(&self) -> &str {
        self.provider.as_deref().or(self.resource_type.split('_').next()).unwrap_or_default()
    }
}

/// `aws` of `aws.west`.
fn local_name(reference: &str) -> String {
    reference.trim().trim_matches('"').split(['.', '[']).next().unwrap_or_default().into()
}

impl Configuration {
    /// Reads a `.tf`, `.tofu` or `terragrunt.hcl` file.
    pub fn from_hcl(text: &str) -> Result<Self, SyntaxError> {
        let document = Document::parse(text)?;
        let mut found = Self::default();
        // A `check` block may hold a data source of its own.
        let scoped = document.body.get_blocks("check").flat_map(|check| check.body.blocks());
        for block in document.body.blocks().chain(scoped) {
            let label = |at: usize| block.labels.get(at).map(|label| label.as_str().to_owned());
            let argument = |name: &str| block.body.get_attribute(name).map(|found| &found.value);
            let mode = Mode::ALL.into_iter().find(|mode| block.has_ident(mode.keyword()));
            if let (Some(mode), Some(resource_type), Some(name)) = (mode, label(0), label(1)) {
                let provider = argument("provider").map(|value| local_name(&value.to_string()));
                found.resources.push(Resource {
                    mode,
                    resource_type,
                    name,
                    provider,
                    line: document.line_of(block),
                });
            } else if let (true, Some(name)) = (block.has_ident("module"), label(0)) {
                let source = argument("source").and_then(Expression::as_str).unwrap_or_default();
                let passed = argument("providers").and_then(Expression::as_object).into_iter().flatten();
                let providers = passed
                    .map(|(inner, outer)| {
                        (local_name(&key_text(inner)), local_name(&outer.expr().to_string()))
                    })
                    .collect();
                found.modules.push(ModuleCall { name, source: source.to_owned(), providers });
            } else if block.has_ident("terraform") {
                // In `terragrunt.hcl`, this block names the module that the unit runs.
                let source = argument("source").and_then(Expression::as_str);
                found.modules.extend(source.map(|source| ModuleCall {
                    name: "source".into(),
                    source: source.into(),
                    providers: Vec::new(),
                }));
                found
                    .providers
                    .extend(block.body.get_blocks("required_providers").flat_map(required_providers));
            }
        }
        Ok(found)
    }

    /// Reads a `.tf.json` or `.tofu.json` file.
    pub fn from_json(text: &str) -> Result<Self, SyntaxError> {
        let root: Json = serde_json::from_str(text)
            .map_err(|error| SyntaxError { line: error.line(), message: error.to_string() })?;
        let argument = |body: &Json, name: &str| Some(under(body, name).next()?.as_str()?.to_owned());
        let mut found = Self::default();
        for mode in Mode::ALL {
            for (resource_type, named) in under(&root, mode.keyword()).flat_map(members) {
                // serde_json keeps no positions, so the line is that of the type's first mention as a key.
                let offset = text.find(&format!("\"{resource_type}\"")).unwrap_or(0);
                let line = text[..offset].matches('\n').count() + 1;
                found.resources.extend(members(named).map(|(name, body)| Resource {
                    mode,
                    resource_type: resource_type.clone(),
                    name: name.clone(),
                    provider: argument(body, "provider").as_deref().map(local_name),
                    line,
                }));
            }
        }
        for (name, body) in under(&root, "module").flat_map(members) {
            let passed = under(body, "providers").flat_map(members);
            let providers = passed
                .filter_map(|(inner, outer)| Some((local_name(inner), local_name(outer.as_str()?))))
                .collect();
            found.modules.push(ModuleCall {
                name: name.clone(),
                source: argument(body, "source").unwrap_or_default(),
                providers,
            });
        }
        let required = under(&root, "terraform").flat_map(|block| under(block, "required_providers"));
        let source =
            |(name, body): (&String, &Json)| Some((name.clone(), argument(body, "source")?.parse().ok()?));
        found.providers = required.flat_map(members).filter_map(source).collect();
        Ok(found)
    }
}

fn key_text(key: &ObjectKey) -> String {
    match key {
        ObjectKey::Ident(name) => name.as_str().into(),
        ObjectKey::Expression(key) => key.as_str().map_or_else(|| key.to_string(), Into::into),
    }
}

fn required_providers(block: &Block) -> impl Iterator<Item = (String, Provider)> {
    block.body.attributes().filter_map(|entry| {
        let (_, source) = entry.value.as_object()?.iter().find(|(key, _)| key_text(key) == "source")?;
        Some((entry.key.as_str().to_owned(), source.expr().as_str()?.parse().ok()?))
    })
}

/// The members of a JSON block, which may be an object or an array of objects. `//` is a comment.
fn members(block: &Json) -> impl Iterator<Item = (&String, &Json)> {
    let objects = block.as_array().map_or(std::slice::from_ref(block), Vec::as_slice);
    objects.iter().filter_map(Json::as_object).flatten().filter(|(key, _)| *key != "//")
}

fn under<'a>(block: &'a Json, name: &str) -> impl Iterator<Item = &'a Json> {
    members(block).filter(move |(key, _)| *key == name).map(|(_, value)| value)
}
